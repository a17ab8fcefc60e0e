"""A comparison as a Markdown table, in the manner of `pyperf compare_to`."""

from collections.abc import Mapping, Sequence
from statistics import geometric_mean

from .speedup import CONFIDENCE, Speedup, speedups
from .timings import Times


def table(times: Mapping[str, Times], baseline: str, other: str) -> str:
    rows = speedups(times[baseline], times[other])
    cells = [["Workload", baseline, other, "Change"]]
    hidden = []
    for workload, speedup in rows.items():
        if speedup.is_significant:
            before = _duration(times[baseline][workload])
            after = _duration(times[other][workload])
            cells.append([workload, before, after, str(speedup)])
        else:
            hidden.append(workload)

    # Leaving the hidden rows out of the mean would exaggerate it.
    mean = Speedup.geometric_mean(rows.values())
    change = str(mean) if mean.is_significant else f"{mean}, not significant"
    cells.append(["Geometric mean", "", "", change])

    low, high = mean.interval
    lines = [
        *_aligned(cells),
        "",
        f"With {CONFIDENCE:.0%} confidence, the mean speed-up is between {low:.3f} and {high:.3f}.",
    ]
    if hidden:
        count = f"{len(hidden)} of {len(rows)}"
        names = ", ".join(sorted(hidden))
        lines.append(f"Hidden because not significant ({count}): {names}")
    return "\n".join(lines)


def _duration(rounds: Sequence[float]) -> str:
    # With this mean, a row's change is the ratio of its two times.
    seconds = geometric_mean(rounds)
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.1f} ms"


def _aligned(cells: Sequence[Sequence[str]]) -> list[str]:
    header, *body = [[cell.replace("|", r"\|") for cell in row] for row in cells]
    widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]
    rule = ["-" * width for width in widths]
    return [
        f"| {' | '.join(map(str.ljust, row, widths))} |"
        for row in (header, rule, *body)
    ]
