"""`make bench [PARTS="comparisons commands"]` rewrites the tables in docs/performance.md."""

import os
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

# Both sides of a comparison get one core. This must precede the import of any numerical library.
os.environ.update(
    dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
)

from benchmarks import commands, growth, release
from benchmarks.harness import comparisons_of, hardware

PAGE = Path(__file__).parents[1] / "docs/performance.md"


def comparisons(*modules: str) -> Iterator[tuple[str, ...]]:
    yield "Work", "adgraph", "Baseline", "Its time", "Ratio", "Target", "Agreement asserted"
    for module in modules:
        for row in comparisons_of(module):
            ratio = row.baseline_seconds / row.seconds
            target = f"{row.target:g}×" + ("" if ratio >= row.target else ", missed")
            ours, theirs = map(commands.show_time, (row.seconds, row.baseline_seconds))
            yield row.work, ours, row.baseline, theirs, f"{ratio:.1f}×", target, row.agreement


PARTS = {
    "comparisons": partial(comparisons, "graph_models", "nested_cv", "rfslda", "extraction"),
    "fusion": partial(comparisons, "fusion_speed"),
    "commands": commands.everyday,
    "release": release.rows,
    "growth": growth.rows,
    "long": commands.long_runs,
}


for part in sys.argv[1:] or PARTS:
    lines = []
    for cells in PARTS[part]():
        lines.append(f"| {' | '.join(cells)} |")
        print(lines[-1], flush=True)
    lines.insert(1, "|---" * len(cells) + "|")
    start, end = f"<!-- {part} -->", f"<!-- end of {part} -->"
    before, _, rest = PAGE.read_text().partition(start)
    table = "\n".join([start, *lines, "", f"Measured on {hardware()}.", end])
    PAGE.write_text(before + table + rest.partition(end)[2])
