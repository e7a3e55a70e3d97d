"""Reports as text: for the terminal, and as Markdown or LaTeX to paste."""

import re
from collections.abc import Callable

from durak_experiments.reports.report import Report, Section

_LATEX = {char: "\\" + char for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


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
    blocks = [f"% {printable(report.summary)}\n% Needs \\usepackage{{booktabs}}."]
    for section in report.sections:
        # An empty group keeps a name that starts with [ or * from being read as an argument.
        header, *rows = (f"{{}}{' & '.join(row)} \\\\" for row in _aligned(section, _latex_text))
        columns = "".join("rl"[k in section.words] for k in range(len(section.header)))
        caption = _latex_text(f"{report.title}. {section.title}. {section.note}".rstrip())
        opening = rf"\begin{{table}}\centering\small\caption{{{caption}}}"
        lines = [opening, rf"\begin{{tabular}}{{{columns}}}\toprule", header, r"\midrule", *rows]
        blocks.append("\n".join([*lines, r"\bottomrule\end{tabular}\end{table}"]))
    return "\n\n".join(blocks)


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
