"""Whether this machine's GPU can be used, and what to do when it can't."""

import functools
import logging
import os
import re
import shutil
import subprocess

logger = logging.getLogger(__name__)

# The oldest driver that runs each major version of CUDA.
_LEAST_DRIVER = {12: 525, 13: 580}
_BUILDS = "https://pytorch.org/get-started/locally/"


@functools.cache
def has_usable_gpu() -> bool:
    """Whether to compute on a GPU. A card that is there and can't be used gets one warning."""
    import torch

    if problem := gpu_problem():
        logger.warning("The CPU is used, which is far slower than the GPU. %s", problem)
    return not problem and torch.accelerator.is_available()


def gpu_problem() -> str | None:
    """The cause and the fix, if there is an NVIDIA card that torch can't use."""
    import torch

    if torch.cuda.is_available():
        return _missing_kernels() if torch.version.cuda else None
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if is_hidden or not (program := shutil.which("nvidia-smi")):
        return None
    if not (card := _first_card(program)):
        return "nvidia-smi finds no working card. If there is one, reboot or reinstall its driver."
    name, driver = card
    if torch.version.cuda is None:
        return (
            f"torch {torch.__version__} was built without CUDA, as pip's default for Windows is, "
            f"so it can't use the {name}. Install a CUDA build: {_BUILDS}"
        )
    least = _LEAST_DRIVER.get(int(torch.version.cuda.split(".")[0]), 0)
    if driver < least:
        return (
            f"The {name} has driver {driver}, and torch's CUDA {torch.version.cuda} needs {least}. "
            f"Update the driver, or install a build for an older CUDA: {_BUILDS}"
        )
    return (
        f"CUDA does not start on the {name}. Check CUDA_VISIBLE_DEVICES, and that this user or "
        "container may open the card."
    )


def _missing_kernels() -> str | None:
    """CUDA starts on a card that the build has no code for, and fails at the first operation."""
    import torch

    major, minor = torch.cuda.get_device_capability()
    own = 10 * major + minor
    built = re.findall(r"(sm|compute)_(\d+)", " ".join(torch.cuda.get_arch_list()))
    # Machine code runs on later cards of its own generation, and PTX on every later card.
    runs = (int(n) <= own and (kind == "compute" or int(n) // 10 == major) for kind, n in built)
    if not built or any(runs):
        return None
    is_old = own < min(int(number) for _, number in built)
    return (
        f"torch {torch.__version__} has no code for the {torch.cuda.get_device_name()} (compute "
        f"capability {major}.{minor}). Install a build for "
        f"{'CUDA 12.6' if is_old else 'the newest CUDA'}: {_BUILDS}"
    )


def _first_card(program: str) -> tuple[str, int] | None:
    """Its name, and the major version of its driver."""
    command = [program, "--query-gpu=name,driver_version", "--format=csv,noheader"]
    try:
        listing = subprocess.run(command, capture_output=True, text=True, timeout=10).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.match(r"(.+), (\d+)\.", listing)
    return (found[1], int(found[2])) if found else None
