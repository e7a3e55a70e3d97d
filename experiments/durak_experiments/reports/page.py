"""A report as one HTML page, with no scripts and nothing to fetch."""

import html
from collections.abc import Sequence

from durak_experiments.reports.report import Cell, Report, Section
from durak_experiments.reports.text import printable

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; font: 14px/1.45 system-ui, sans-serif }
body { max-width: 76rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.6rem; margin: 0 }
h2 { font-size: 1.15rem; margin: 2rem 0 0 }
p { margin: .2rem 0 .6rem; opacity: .75; overflow-wrap: anywhere }
.wide { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .35rem .6rem; text-align: right; white-space: nowrap }
th { border-bottom: 2px solid #8888 }
td { border-bottom: 1px solid #8884 }
.words { text-align: left; white-space: normal; overflow-wrap: anywhere; min-width: 9rem }
svg { width: 11rem; height: .8rem; margin-left: .9rem; overflow: visible; vertical-align: middle }
line { stroke: #3b82f6; stroke-width: 3; opacity: .55 }
circle { fill: #3b82f6 }
</style>"""


def page(report: Report) -> str:
    title = _text(report.title)
    opening = f"<title>{title}</title>\n<h1>{title}</h1>\n<p>{_text(report.summary)}</p>"
    return "\n".join([_HEAD, opening, *map(_section, report.sections), "</html>"])


def _section(section: Section) -> str:
    def row(tag: str, cells: Sequence[str | Cell]) -> str:
        return "<tr>" + "".join(_cell(tag, c, k in section.words) for k, c in enumerate(cells))

    return "\n".join(
        [
            f"<h2>{_text(section.title)}</h2>\n<p>{_text(section.note)}</p>",
            '<div class="wide"><table>',
            row("th", section.header) + "</tr>",
            *(row("td", cells) + "</tr>" for cells in section.rows),
            "</table></div>",
        ]
    )


def _cell(tag: str, content: str | Cell, words: bool) -> str:
    cell = Cell(content) if isinstance(content, str) else content
    attributes, drawing = ' class="words"' * words, ""
    if cell.shade is not None:
        # Blue and orange, which colour-blind readers can tell apart.
        colour = "59 130 246" if cell.shade > 0 else "234 120 30"
        attributes += f' style="background: rgb({colour} / {0.55 * abs(cell.shade):.2f})"'
    if cell.span is not None:
        low, middle, high = (f"{place:.1%}" for place in cell.span)
        drawing = (
            f'<svg aria-hidden="true"><line x1="{low}" x2="{high}" y1="50%" y2="50%"/>'
            f'<circle cx="{middle}" cy="50%" r="3.5"/></svg>'
        )
    return f"<{tag}{attributes}>{_text(cell.text)}{drawing}</{tag}>"


def _text(text: str) -> str:
    return html.escape(printable(text))
