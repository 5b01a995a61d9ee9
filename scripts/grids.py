"""Print docs/grids.md from the methods' declarations."""

from collections import defaultdict

from adgraph.methods.catalog import METHODS
from adgraph.params import PROTOCOLS


def cell(values):
    return ", ".join(f"{x:.4g}" if isinstance(x, float) else str(x) for x in values)


print("""# Grids

These are the values that each method tries under each protocol. It tries every combination, and
keeps the one that does best on people whom that fit has not seen. A value in `params.yaml`
replaces a whole cell. `python scripts/grids.py` prints this page.""")
names_by_grid = defaultdict(list)
for name, method in METHODS.items():
    if method.parameters and not method.ablation_of:
        rows = (
            f"| `{key}` | {' | '.join(cell(parameter.values(each)) for each in PROTOCOLS)} |"
            for key, parameter in method.parameters.items()
        )
        names_by_grid["\n".join(rows)].append(f"`{name}`")
for grid, names in names_by_grid.items():
    print(f"\n## {', '.join(names)}\n\n| Setting | {' | '.join(PROTOCOLS)} |\n|---|---|---|---|")
    print(grid)
