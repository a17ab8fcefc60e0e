"""How much faster one command is than another, and how sure that is.

Each round gives one ratio of two times, from which the machine's drift has cancelled. The ratios'
logarithms go through Student's t-test.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import fmean, variance

from .timings import Times

# One row in twenty is called significant by chance.
CONFIDENCE = 0.95


@dataclass(frozen=True)
class Speedup:
    log_ratio: float
    squared_error: float
    degrees_of_freedom: int

    @classmethod
    def of_rounds(cls, baseline: Sequence[float], other: Sequence[float]) -> "Speedup":
        logs = [
            math.log(before / after)
            for before, after in zip(baseline, other, strict=True)
        ]
        return cls(fmean(logs), variance(logs) / len(logs), len(logs) - 1)

    @classmethod
    def geometric_mean(cls, rows: Collection["Speedup"]) -> "Speedup":
        total = sum(row.squared_error for row in rows)
        # By Welch and Satterthwaite's rule: where one noisy row dominates, the error is known no
        # better than that row's.
        spread = sum(row.squared_error**2 / row.degrees_of_freedom for row in rows)
        freedom = round(total**2 / spread) if spread else 1
        log_ratio = fmean(row.log_ratio for row in rows)
        return cls(log_ratio, total / len(rows) ** 2, freedom)

    @property
    def ratio(self) -> float:
        return math.exp(self.log_ratio)

    @property
    def interval(self) -> tuple[float, float]:
        margin = critical_t(self.degrees_of_freedom) * math.sqrt(self.squared_error)
        return math.exp(self.log_ratio - margin), math.exp(self.log_ratio + margin)

    @property
    def is_significant(self) -> bool:
        low, high = self.interval
        return not low <= 1 <= high

    def __str__(self) -> str:
        if self.ratio >= 1:
            return f"{self.ratio:.2f}x faster"
        return f"{1 / self.ratio:.2f}x slower"


def speedups(baseline: Times, other: Times) -> dict[str, Speedup]:
    """Returns each workload's, the greatest first."""
    rows = {
        workload: Speedup.of_rounds(baseline[workload], other[workload])
        for workload in baseline
    }
    ranked = sorted(rows, key=lambda workload: rows[workload].ratio, reverse=True)
    return {workload: rows[workload] for workload in ranked}


@cache
def critical_t(freedom: int) -> float:
    """Returns the t such that `CONFIDENCE` of Student's distribution lies between -t and t."""
    # With t = sqrt(freedom) * tan(angle), the density is proportional to
    # cos(angle) ** (freedom - 1).
    log_gammas = math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)
    scale = 2 * math.exp(log_gammas) / math.sqrt(math.pi)
    step = 1e-3 / math.sqrt(freedom)
    angle = covered = 0.0
    while covered < CONFIDENCE:
        density = scale * math.cos(angle + step / 2) ** (freedom - 1)
        covered += density * step
        angle += step
    return math.sqrt(freedom) * math.tan(angle - (covered - CONFIDENCE) / density)
