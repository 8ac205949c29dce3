"""`cascade doctor`."""

from cascade.cli.options import Assignments


def command(assignments: Assignments = None) -> None:
    """Check that this machine trains and predicts, and how fast. It needs no notes or network."""
    from cascade.config import load_config
    from cascade.doctor.checkup import checkup

    for name, value in checkup(load_config(None, assignments or ())):
        print(f"{name:<18}{value}", flush=True)
