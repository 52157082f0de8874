"""What is timed, and the table."""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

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


def median_seconds(action: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def table(usual: dict[str, float], grown: dict[str, float]) -> str:
    rows = [f"| {row} | {_shown(usual[row])} | {_shown(grown[row])} | {grown[row] / usual[row]:.1f} |" for row in usual]
    return "\n".join(["| Feature | Way in | Usual | Ten times | Ratio |", "|---" * 5 + "|", *rows])


def _shown(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{1000 * seconds:.0f} ms"
