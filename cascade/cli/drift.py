"""`cascade drift`."""

from cascade.cli.options import Device, Language, Lists, Model, Notes, OutFolder, with_read_options
from cascade.note import ReadOptions


@with_read_options
def command(
    model: Model,
    notes: Notes,
    out: OutFolder,
    lists: Lists = None,
    language: Language = "en",
    device: Device = None,
    *,
    read: ReadOptions,
) -> None:
    """Tell whether new, unlabelled notes are still like a model's training notes."""
    from cascade.evaluation.drift import PAGE, drift
    from cascade.inference.cascade import Cascade
    from cascade.records.output import printable

    loaded = Cascade.load(model, lists=lists, device=device)
    result = drift(loaded, notes, out=out, read=read, language=language)
    print(*map(printable, result.to_dict()["verdict"]), out / PAGE, sep="\n")
