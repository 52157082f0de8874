"""What is timed, and the table."""

from collections.abc import Callable
from typing import NamedTuple

from benchmarks.commands import median_seconds

GROWTH = 10


class Feature(NamedTuple):
    name: str
    way_in: str
    action: Callable[[], object]
    runs: int = 3  # the median counts, so that the first may warm the caches

    @property
    def row(self) -> str:
        return f"{self.name} | {self.way_in}"

    def seconds(self) -> float:
        return median_seconds(self.action, self.runs)


def table(usual: dict[str, float], grown: dict[str, float]) -> str:
    rows = [f"| {row} | {_shown(usual[row])} | {_shown(grown[row])} | {grown[row] / usual[row]:.1f} |" for row in usual]
    return "\n".join(["| Feature | Way in | Usual | Ten times | Ratio |", "|---" * 5 + "|", *rows])


def _shown(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{1000 * seconds:.0f} ms"
