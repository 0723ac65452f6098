"""Text and tables in LaTeX. They need booktabs, and a long table needs longtable."""

import re
from collections.abc import Sequence

MOST_ROWS_ON_A_PAGE = 40
ESCAPES = {
    **{character: "\\" + character for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    # At the start of a row, these two would be read as an argument of the last row's end.
    "[": "{[}",
    "*": "{*}",
}
# Beyond ASCII, only these letters are in every font encoding of pdfLaTeX.
LETTERS = "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿ"


def escape_character(character: str) -> str:
    if character.isascii() or character in LETTERS:
        return ESCAPES.get(character, character)
    return f"(U+{ord(character):04X})"


def escape(text: str) -> str:
    """Returns LaTeX that typesets the text literally, so that -- stays two hyphens."""
    return re.sub(r"([-',])(?=\1)", r"\1{}", "".join(map(escape_character, text)))


def row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def table(head: Sequence[str], rows: Sequence[Sequence[str]], note: str) -> str:
    """`head` holds finished lines. The first column is text, and the others are numbers."""
    is_long = len(rows) > MOST_ROWS_ON_A_PAGE
    environment, count = "longtable" if is_long else "tabular", len(rows[0])
    lines = [rf"\begin{{{environment}}}{{l{'r' * (count - 1)}}}", r"\toprule", *head, r"\midrule"]
    lines += [r"\endhead"] if is_long else []
    lines += [*map(row, rows), r"\bottomrule"]
    lines += [row([rf"\multicolumn{{{count}}}{{l}}{{\footnotesize {note}}}"])] if note else []
    return "\n".join([*lines, rf"\end{{{environment}}}", ""])


def grouped_head(groups: Sequence[tuple[str, Sequence[str]]]) -> list[str]:
    """Two lines of titles: each group's, which may be empty, above those of its columns."""
    above, rules, first = [], [], 1
    for title, columns in groups:
        above.append(rf"\multicolumn{{{len(columns)}}}{{c}}{{{title}}}")
        if title:
            rules.append(rf"\cmidrule(lr){{{first}-{first + len(columns) - 1}}}")
        first += len(columns)
    return [row(above), "".join(rules), row([name for _, columns in groups for name in columns])]
