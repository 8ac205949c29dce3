"""What is wrong with a coded record, and what in a note should not be missed."""

from cascade.checking.cancer import suspected_cancers
from cascade.checking.messages import Check, checks_of, message
from cascade.checking.records import CheckedRecord, check

__all__ = ["Check", "CheckedRecord", "check", "checks_of", "message", "suspected_cancers"]
