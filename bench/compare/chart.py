"""A comparison as an SVG bar chart.

The scale is logarithmic, so twice as fast is as long as twice as slow.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from .speedup import Speedup, speedups
from .timings import Times

WIDTH = 720
TOP = 60
ROW_HEIGHT = 20
BAR_HEIGHT = 14
PLOT_LEFT = 200
PLOT_RIGHT = 660

INK = "#1f2328"
GRID = "#d8dee4"
FASTER = "#2f6fbd"
SLOWER = "#c9572c"
NOT_SIGNIFICANT = "#a8b1ba"


@dataclass(frozen=True)
class Scale:
    """The horizontal axis, from 2 ** lowest to 2 ** highest."""

    lowest: int
    highest: int

    @classmethod
    def around(cls, rows: Iterable[Speedup]) -> "Scale":
        doublings = [math.log2(speedup.ratio) for speedup in rows]
        lowest = min(0, math.floor(min(doublings)))
        highest = max(1, math.ceil(max(doublings)))
        return cls(lowest, highest)

    def x_of(self, ratio: float) -> float:
        fraction = (math.log2(ratio) - self.lowest) / (self.highest - self.lowest)
        return PLOT_LEFT + (PLOT_RIGHT - PLOT_LEFT) * fraction


def chart(times: Mapping[str, Times], baseline: str, other: str) -> str:
    rows = speedups(times[baseline], times[other])
    scale = Scale.around(rows.values())
    # The mean has a row of its own.
    bottom = TOP + ROW_HEIGHT * (len(rows) + 1)
    title = f"Speed of {other}, relative to {baseline}"

    svg = Element(
        "svg",
        xmlns="http://www.w3.org/2000/svg",
        width=str(WIDTH),
        viewBox=f"0 0 {WIDTH} {bottom + 30}",
    )
    _add(svg, "title", title)
    # A background of its own keeps the text readable on a dark page.
    _add(svg, "rect", width="100%", height="100%", fill="white")
    plot = _add(svg, "g", font_family="sans-serif", font_size=12, fill=INK)
    _add(plot, "text", title, x=16, y=26, font_size=15, font_weight="bold")
    _add(plot, "text", "Logarithmic scale. A grey bar is not significant.", x=16, y=44)

    _draw_grid(plot, scale, bottom)
    for index, (name, speedup) in enumerate(rows.items()):
        _draw_bar(_add_row(plot, index, "normal"), scale, name, speedup)
    mean = Speedup.geometric_mean(rows.values())
    _draw_bar(_add_row(plot, len(rows), "bold"), scale, "Geometric mean", mean)

    indent(svg)
    return tostring(svg, encoding="unicode") + "\n"


def _draw_grid(plot: Element, scale: Scale, bottom: int) -> None:
    for power in range(scale.lowest, scale.highest + 1):
        ratio = 2.0**power
        x = scale.x_of(ratio)
        stroke = INK if ratio == 1 else GRID
        _add(plot, "line", x1=x, x2=x, y1=TOP - 4, y2=bottom, stroke=stroke)
        _add(plot, "text", f"{ratio:g}×", x=x, y=bottom + 16, text_anchor="middle")


def _add_row(plot: Element, index: int, weight: str) -> Element:
    top = TOP + ROW_HEIGHT * index
    return _add(plot, "g", transform=f"translate(0 {top})", font_weight=weight)


def _draw_bar(row: Element, scale: Scale, name: str, speedup: Speedup) -> None:
    left, right = sorted([scale.x_of(1), scale.x_of(speedup.ratio)])
    colour = _colour(speedup)
    _add(row, "text", name, x=PLOT_LEFT - 8, y=11, text_anchor="end")
    _add(row, "rect", x=left, width=right - left, height=BAR_HEIGHT, fill=colour)
    _add(row, "text", f"{speedup.ratio:.2f}×", x=right + 5, y=11)


def _colour(speedup: Speedup) -> str:
    if not speedup.is_significant:
        return NOT_SIGNIFICANT
    return FASTER if speedup.ratio > 1 else SLOWER


def _add(
    parent: Element, tag: str, text: str | None = None, **attributes: str | float
) -> Element:
    child = SubElement(parent, tag)
    child.text = text
    for name, value in attributes.items():
        written = value if isinstance(value, str) else f"{value:.4g}"
        child.set(name.replace("_", "-"), written)
    return child
