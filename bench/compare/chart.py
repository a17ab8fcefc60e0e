"""A comparison as an SVG bar chart. The scale is logarithmic, so twice as fast is as long as twice as slow."""

import math
from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from .speedup import Speedup, speedups
from .timings import Times

WIDTH, TOP, ROW_HEIGHT, BAR_HEIGHT = 720, 60, 20, 14
PLOT_LEFT, PLOT_RIGHT = 200, 660
INK, GRID, FASTER, SLOWER, NOT_SIGNIFICANT = (
    "#1f2328",
    "#d8dee4",
    "#2f6fbd",
    "#c9572c",
    "#a8b1ba",
)


def chart(times: Mapping[str, Times], baseline: str, other: str) -> str:
    rows = speedups(times[baseline], times[other])
    bars = [*rows.items(), ("Geometric mean", Speedup.geometric_mean(rows.values()))]
    doublings = [math.log2(speedup.ratio) for speedup in rows.values()]
    lowest, highest = (
        min(0, math.floor(min(doublings))),
        max(1, math.ceil(max(doublings))),
    )

    def x_of(ratio: float) -> float:
        return PLOT_LEFT + (PLOT_RIGHT - PLOT_LEFT) * (math.log2(ratio) - lowest) / (
            highest - lowest
        )

    bottom = TOP + ROW_HEIGHT * len(bars)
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
    for power in range(lowest, highest + 1):
        x = x_of(2.0**power)
        _add(
            plot,
            "line",
            x1=x,
            x2=x,
            y1=TOP - 4,
            y2=bottom,
            stroke=GRID if power else INK,
        )
        _add(plot, "text", f"{2.0**power:g}×", x=x, y=bottom + 16, text_anchor="middle")
    for index, (name, speedup) in enumerate(bars):
        left, right = sorted([x_of(1), x_of(speedup.ratio)])
        weight = "bold" if index == len(rows) else "normal"
        row = _add(
            plot,
            "g",
            transform=f"translate(0 {TOP + ROW_HEIGHT * index})",
            font_weight=weight,
        )
        _add(row, "text", name, x=PLOT_LEFT - 8, y=11, text_anchor="end")
        _add(
            row,
            "rect",
            x=left,
            width=right - left,
            height=BAR_HEIGHT,
            fill=_colour(speedup),
        )
        _add(row, "text", f"{speedup.ratio:.2f}×", x=right + 5, y=11)
    indent(svg)
    return tostring(svg, encoding="unicode") + "\n"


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
        child.set(
            name.replace("_", "-"), value if isinstance(value, str) else f"{value:.4g}"
        )
    return child
