"""Every source on words. A new one is a file of this folder, and an entry here."""

from cascade.models.sources.base import Source
from cascade.models.sources.findings import Findings
from cascade.models.sources.linear import Linear
from cascade.models.sources.names import Names
from cascade.models.sources.phrases import Phrases
from cascade.models.sources.prevalence import Prevalence
from cascade.models.sources.profiles import Profiles
from cascade.models.sources.titles import Titles
from cascade.models.sources.vectors import Vectors

# The first that can point to a code's place in a note gives its mentions.
_LISTED: tuple[type[Source], ...] = (
    Names,
    Phrases,
    Titles,
    Linear,
    Vectors,
    Findings,
    Profiles,
    Prevalence,
)

SOURCES = {source.name: source for source in _LISTED}
