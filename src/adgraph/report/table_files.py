"""A table as TSV and as LaTeX."""

from adgraph.files import guarded
from adgraph.report.blocks import Table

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
    }
)
_ROWS_ON_A_PAGE = 45
_WRAP_AFTER = 60


def tsv(table: Table, simulated: bool) -> str:
    cells = guarded(table.cells).replace("−", "-", regex=True)
    headings = guarded(table.cells.columns.str.strip().to_frame()).iloc[:, 0]
    cells.insert(len(headings), "data", "simulated" if simulated else "real", allow_duplicates=True)
    return cells.to_csv(sep="\t", index=False, header=[*headings, "data"], lineterminator="\n")


def latex(table: Table, simulated: bool) -> str:
    """A float that shrinks to the text's width, or a longtable if it would not fit a page."""
    caption = escaped(f"{table.title}{' (simulated data)' * simulated}. {table.caption}")
    long_text = [table.cells[name].str.len().max() > _WRAP_AFTER for name in table.cells]
    columns = "".join(
        "r" if numeric else "p{6cm}" if wraps else "l"
        for numeric, wraps in zip(table.numeric(), long_text, strict=True)
    )
    head, *rows = (
        " & ".join(map(escaped, row)) + r" \\" for row in (list(table.cells.columns), *table.body())
    )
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
