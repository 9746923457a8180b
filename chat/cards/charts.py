"""Draws a chart as SVG, for where no script runs."""

import math
from collections.abc import Iterator
from itertools import accumulate

from django.template.defaultfilters import floatformat
from django.utils.html import format_html, format_html_join
from django.utils.text import Truncator

from tools.kinds.present.components import Chart
from tools.kinds.present.data import Grid, number_in

HEIGHT, LEFT, TOP, BOTTOM = 220, 60, 10, 196
# Mid-tones, which stand out from both paper and a dark page.
COLOURS = ("#17907f", "#d9822b", "#5b78d6", "#c2547f", "#7a9a2e", "#8f68c9", "#2c98bd", "#96806a")
GREY = "#7c817e"


def svg_of(chart: Chart, grid: Grid, is_narrow: bool) -> str:
    full_width = 270 if is_narrow else 600  # The text scales with the drawing.
    labels = ["" if row[0] is None else str(row[0]) for row in grid.rows]
    series = [[number_in(row[n]) for row in grid.rows] for n in range(1, len(grid.columns))]
    is_pie, is_bare = chart.variant == "pie", chart.variant == "sparkline"
    shapes = _pie(series[0], full_width) if is_pie else _plot(chart, labels, series, full_width)
    keys = [] if is_bare else labels[:24] if is_pie else grid.columns[1:]
    legend = format_html_join(
        " ",
        '<span><svg width="9" height="9" viewBox="0 0 2 2">'
        '<circle cx="1" cy="1" r="1" fill="{}"/></svg> {}</span>',
        ((_colour(n), key) for n, key in enumerate(keys)),
    )
    return format_html(
        '<svg viewBox="0 0 {} {}" class="chart" role="img" aria-label="{}" font-size="11">{}</svg>'
        '<p class="legend">{}</p>',
        full_width,
        60 if is_bare else HEIGHT,
        chart.title or ", ".join(grid.columns),
        format_html_join("", "{}", ([shape] for shape in shapes)),
        legend,
    )


def _colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def _shape(tag: str, text: str = "", **attributes: object) -> str:
    pairs = (
        (name.replace("_", "-"), f"{v:.1f}" if isinstance(v, float) else str(v))
        for name, v in attributes.items()
    )
    return format_html("<{0} {1}>{2}</{0}>", tag, format_html_join(" ", '{}="{}"', pairs), text)


def _pie(values: list[float | None], full_width: int) -> Iterator[str]:
    sizes = [value or 0 for value in values]
    total = sum(sizes) or 1

    def edge(share: float) -> str:
        angle = share * math.tau
        return (
            f"{full_width / 2 + 100 * math.sin(angle):.2f},{HEIGHT / 2 - 100 * math.cos(angle):.2f}"
        )

    for number, (size, end) in enumerate(zip(sizes, accumulate(sizes), strict=True)):
        # In two arcs, since one cannot close a whole circle.
        first, middle, last = (edge((end - size * part) / total) for part in (1, 0.5, 0))
        arcs = f"L{first} A100,100 0 0 1 {middle} A100,100 0 0 1 {last} Z"
        yield _shape("path", d=f"M{full_width / 2},{HEIGHT / 2} {arcs}", fill=_colour(number))


def _ticks(low: float, high: float) -> list[float]:
    rough = max(high / 4 - low / 4, 1e-9) if high > low else 1
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= rough)
    return [n * step for n in range(math.floor(low / step), max(math.ceil(high / step), 0) + 1)]


def _spans(
    series: list[list[float | None]], *, stacked: bool
) -> list[dict[int, tuple[float, float]]]:
    """Where each value starts and ends. Gains and losses stack apart."""
    totals: dict[tuple[int, bool], float] = {}
    spans: list[dict[int, tuple[float, float]]] = [{} for _ in series]
    for values, own in zip(series, spans, strict=True):
        for place, value in enumerate(values):
            if value is not None:
                start = totals.get((place, value < 0), 0) if stacked else 0
                totals[place, value < 0] = start + value
                own[place] = (start, start + value)
    return spans


def _plot(
    chart: Chart, labels: list[str], series: list[list[float | None]], full_width: int
) -> Iterator[str]:
    spans = _spans(series, stacked=chart.stacked)
    ends = [end for own in spans for _, end in own.values()] or [0]
    is_bare = chart.variant == "sparkline"
    ticks = [min(ends), max(ends)] if is_bare else _ticks(min(0, *ends), max(0, *ends))
    left, bottom = (0, 54) if is_bare else (LEFT, BOTTOM)
    slot = (full_width - left) / len(labels)

    def x(place: float) -> float:
        return left + slot * (place + 0.5)

    def y(value: float) -> float:
        return bottom - (value - ticks[0]) / ((ticks[-1] - ticks[0]) or 1) * (bottom - TOP)

    if not is_bare:
        for tick in ticks:
            yield _shape(
                "path", d=f"M{LEFT},{y(tick):.1f} H{full_width}", stroke=GREY, stroke_opacity="0.25"
            )
            yield _shape(
                "text",
                floatformat(tick, "-2g"),
                x=LEFT - 8,
                y=y(tick) + 4,
                text_anchor="end",
                fill=GREY,
            )
        every = math.ceil(len(labels) / (full_width // 50))
        for place in range(0, len(labels), every):
            label = Truncator(labels[place]).chars(int(slot * every / 6))
            yield _shape("text", label, x=x(place), y=HEIGHT - 6, text_anchor="middle", fill=GREY)
    for number, own in enumerate(spans):
        colour = _colour(number)
        if chart.variant == "bar":
            width = slot * 0.7 / (1 if chart.stacked else len(spans))
            for place, (start, end) in own.items():
                edge = x(place - 0.35) + (0 if chart.stacked else number * width)
                top, height = y(max(start, end)), abs(y(start) - y(end))
                yield _shape("rect", x=edge, y=top, width=width * 0.92, height=height, fill=colour)
            continue
        line = " ".join(f"{x(place):.1f},{y(end):.1f}" for place, (_, end) in own.items())
        if chart.variant == "area":
            base = " ".join(f"{x(place):.1f},{y(own[place][0]):.1f}" for place in reversed(own))
            yield _shape("polygon", points=f"{line} {base}", fill=colour, fill_opacity="0.2")
        for place, (_, end) in own.items() if len(own) <= 24 and not is_bare else ():
            yield _shape("circle", cx=x(place), cy=y(end), r=3, fill=colour)
        yield _shape("polyline", points=line, fill="none", stroke=colour, stroke_width=2)
