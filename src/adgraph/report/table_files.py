"""A table as TSV and as LaTeX."""

import re
from dataclasses import replace

import pandas as pd

from adgraph.files import guarded
from adgraph.report.blocks import Table
from adgraph.report.wording import GAP

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row these would be read as an option of the line break before it.
        "[": "{[}",
        "*": "{*}",
        "\n": " ",
        "\r": " ",
        "±": r"$\pm$",
        "−": "$-$",
        "–": "--",
        "’": "'",
        "ε": r"$\varepsilon$",
    }
)
_ROWS_ON_A_PAGE = 45
_WRAP_AFTER = 60
_FIGURES = r"^(?P<value>\S*)(?: ± (?P<sd>\S+)| \((?P<low>\S+) to (?P<high>\S+)\))?$"
_ENDINGS = {"value": "", "sd": ", SD", "low": ", 95% CI low", "high": ", 95% CI high"}


def tsv(table: Table, simulated: bool) -> str:
    table = one_number_a_cell(table)
    numbers = table.cells.columns[table.numeric()]
    cells = guarded(table.cells).replace("−", "-", regex=True).replace(GAP, "")
    cells[numbers] = cells[numbers].replace(",", "", regex=True)
    headings = list(guarded(table.cells.columns.to_frame()).iloc[:, 0])
    if simulated:
        cells.insert(len(headings), "data", "simulated", allow_duplicates=True)
    return cells.to_csv(
        sep="\t", index=False, header=headings + ["data"] * simulated, lineterminator="\n"
    )


def one_number_a_cell(table: Table) -> Table:
    """With the ends of intervals, and SDs, in columns of their own."""
    columns: dict[str, pd.Series] = {}
    for (name, cells), numeric in zip(table.cells.items(), table.numeric(), strict=True):
        parts = (
            cells.str.extract(_FIGURES).dropna(axis=1, how="all")
            if numeric
            else cells.to_frame("value")
        )
        columns |= {f"{name}{_ENDINGS[str(part)]}": own.fillna(GAP) for part, own in parts.items()}
    return replace(table, cells=pd.DataFrame(columns))


def latex(table: Table, simulated: bool) -> str:
    """A float that shrinks to the text's width, or a longtable if it would not fit a page."""
    table = one_number_a_cell(table)
    headings = [
        re.sub(r".*, (SD|95% CI (low|high))$", r"\1", name).replace("95% ", "")
        for name in table.cells.columns
    ]
    caption = escaped(f"{table.title}{' (simulated data)' * simulated}. {table.caption}")
    long_text = [table.cells[name].str.len().max() > _WRAP_AFTER for name in table.cells]
    columns = "".join(
        "r" if numeric else "p{6cm}" if wraps else "l"
        for numeric, wraps in zip(table.numeric(), long_text, strict=True)
    )
    head, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in (headings, *table.body()))
    label = rf"\caption{{{caption}}}\label{{tab:{table.name}}}"
    if len(rows) > _ROWS_ON_A_PAGE:
        header = [r"\toprule", head, r"\midrule"]
        lines = [
            r"{\scriptsize\tabcolsep=3pt\LTcapwidth=\linewidth",
            r"\LTleft=-2cm plus 1fill\LTright=\LTleft",
            rf"\begin{{longtable}}{{{columns}}}",
            *[label + r" \\", *header, r"\endfirsthead", *header, r"\endhead"],
            *[*rows, r"\bottomrule", r"\end{longtable}}"],
        ]
    else:
        lines = [
            *[r"\begin{table}\centering\small", label + r"\smallskip"],
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            *[rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule"],
            *[*rows, r"\bottomrule", r"\end{tabular}}", r"\end{table}"],
        ]
    return "\n".join([r"% Needs \usepackage{booktabs,graphicx,longtable}", *lines, ""])


def escaped(text: str) -> str:
    return text.translate(_LATEX)
