"""Whether a note is outside what a model can suggest."""

import re

# Two letters in a row that are not part of a mask such as [Entidad].
_SOMETHING_TO_READ = re.compile(r"(?<![\[\w])\w*?[^\W\d_]{2}")


def has_something_to_read(text: str) -> bool:
    return bool(_SOMETHING_TO_READ.search(text))
