"""Reports as text: for the terminal, as Markdown or LaTeX to paste, and as CSV."""

import csv
import io
import re
from collections.abc import Callable
from typing import Any

from durak_experiments.reports.report import Report, Section

_LATEX = {char: "\\" + char for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
_FORMULA_SIGNS = ("=", "+", "-", "@")


def printable(text: str) -> str:
    """`text` with its line breaks and terminal controls spelled out."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def terminal(report: Report) -> str:
    blocks = [f"{printable(report.title)}\n{printable(report.summary)}"]
    for section in report.sections:
        if not section.detail:
            lines = ("  " + "  ".join(row).rstrip() for row in _aligned(section, printable))
            blocks.append("\n".join([printable(f"{section.title}. {section.note}"), *lines]))
    return "\n\n".join(blocks)


def markdown(report: Report) -> str:
    blocks = [f"**{_markdown_text(report.title)}**: {_markdown_text(report.summary)}"]
    for section in report.sections:
        header, *rows = _aligned(section, _markdown_text)
        rule = [
            "-" * max(len(text) - 1, 1) + ("-" if column in section.words else ":")
            for column, text in enumerate(header)
        ]
        title, note = _markdown_text(section.title), _markdown_text(section.note)
        blocks.append(f"**{title}.** {note}".rstrip())
        blocks.append("\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows]))
    return "\n\n".join(blocks)


def latex(report: Report) -> str:
    needs = r"Needs \usepackage{booktabs}. With graphicx too, a wide table shrinks to the page."
    blocks = [f"% {printable(report.summary)}\n% {needs}"]
    for section in report.sections:
        own = section.in_print
        caption = own.note if own else f"{report.title}. {section.title}. {section.note}".rstrip()
        lines = [
            rf"\begin{{table}}\centering\small\caption{{{_latex_text(caption)}}}",
            r"\smallskip\setlength{\tabcolsep}{4pt}",
            r"\providecommand{\resizebox}[3]{\makebox[\linewidth]{#3}}%",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            *_tabular(own or section),
        ]
        blocks.append("\n".join(lines) + r"}\end{table}")
    return "\n\n".join(blocks)


def _tabular(section: Section) -> list[str]:
    """Intervals get a column of their own, so that the figures before them line up."""
    (header, *rows), columns = _aligned(section, _latex_text), ""
    for k in range(len(header)):
        if k in section.words or not any(" [" in row[k] for row in rows):
            columns += "rl"[k in section.words]
            continue
        columns += "r@{ }l"
        header[k] = rf"\multicolumn{{2}}{{c}}{{{header[k].strip()}}}"
        for row in rows:
            row[k] = row[k].replace(" [", " & [", 1) if " [" in row[k] else f"{row[k]} &"
    # An empty group keeps a name that starts with [ or * from being read as an argument.
    top, *lines = (f"{{}}{' & '.join(row)} \\\\" for row in [header, *rows])
    opening = rf"\begin{{tabular}}{{{columns}}}\toprule"
    return [opening, top, r"\midrule", *lines, r"\bottomrule\end{tabular}"]


def _markdown_text(text: str) -> str:
    # Brackets alone make no link, and intervals are full of them.
    return re.sub(r"[\\`*_<>|&~$]|(?<=\])[(\[]", r"\\\g<0>", printable(text))


def _latex_text(text: str) -> str:
    return "".join(_LATEX.get(char, char) for char in printable(text))


def _aligned(section: Section, escape: Callable[[str], str]) -> list[list[str]]:
    rows = [list(map(escape, row)) for row in section.texts()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        [
            text.ljust(width) if column in section.words else text.rjust(width)
            for column, (text, width) in enumerate(zip(row, widths, strict=True))
        ]
        for row in rows
    ]


def as_csv(rows: list[dict[str, Any]]) -> str:
    """The rows of a sheet, in which a name stays text."""
    flat, text = [_flatten(row) for row in rows], io.StringIO()
    columns = list(dict.fromkeys(name for row in flat for name in row))
    writer = csv.DictWriter(text, columns, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writeheader()
    writer.writerows(flat)
    return text.getvalue()


def _flatten(row: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in row.items():
        if name.endswith("interval"):
            flat[f"{name}_low"], flat[f"{name}_high"] = value or (None, None)
        elif name == "rules":
            flat |= {"players": value["players"], "variant": value["variant"]}
        elif name.endswith("counts"):
            flat |= {f"{name}_{printable(key)}": count for key, count in value.items()}
        elif isinstance(value, str):
            # A spreadsheet would run a cell that starts like a formula.
            value = printable(value)
            flat[name] = "'" * value.lstrip().startswith(_FORMULA_SIGNS) + value
        else:
            flat[name] = value
    return flat
