"""A note read as a coder reads it: the names in it, their final codes, and the record."""

from cascade.coding.entries import Entry
from cascade.coding.index import NameIndex
from cascade.coding.mentions import Mention, find_mentions
from cascade.coding.record import code_record

__all__ = ["Entry", "Mention", "NameIndex", "code_record", "find_mentions"]
