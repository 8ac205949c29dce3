"""What is installed, and then a trial of the encoder if there is torch to run one."""

import platform
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec

from cascade.config import Config
from cascade.workers import all_cores

_LIBRARIES = ("clinical-cascade", "torch", "transformers", "accelerate", "onnxruntime", "numpy")


def checkup(config: Config) -> Iterator[tuple[str, str]]:
    """Each finding's name and value, as it is made. It reads no note, and no word list."""
    yield "Machine", f"{platform.platform()}, {all_cores()} cores"
    yield "Python", platform.python_version()
    for name in _LIBRARIES:
        with suppress(PackageNotFoundError):
            yield name, version(name)
    if not (find_spec("torch") and find_spec("transformers")):
        yield "Encoders", "need torch and transformers, which a light install leaves out"
    elif config.has_encoder:
        from cascade.doctor.trial import trial

        yield from trial(config)
