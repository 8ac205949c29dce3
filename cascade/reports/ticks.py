"""The numbers along a plot's axes, in the page's language."""

from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import Formatter, PercentFormatter, ScalarFormatter

from cascade.reports.language import percent, with_local_point


class _LocalNumbers(Formatter):
    """Matplotlib chooses the digits. Its own locale support would change the whole process's."""

    def __init__(self, plain: Formatter) -> None:
        self._plain = plain

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        sign = percent(0, 0).removeprefix("0")
        ticks = self._plain.format_ticks(list(values))
        return [with_local_point(tick).replace("%", sign) for tick in ticks]

    def __call__(self, value: float, pos: int | None = None) -> str:
        return self.format_ticks([value])[0]

    def get_offset(self) -> str:
        return with_local_point(self._plain.get_offset())


def localize_ticks(figure: Figure) -> None:
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            formatter = axis.get_major_formatter()
            if isinstance(formatter, ScalarFormatter | PercentFormatter):
                axis.set_major_formatter(_LocalNumbers(formatter))
