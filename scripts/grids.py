"""Print docs/grids.md from the methods' declarations."""

from adgraph.methods.catalog import METHODS
from adgraph.params import PROTOCOLS

print("""# Grids

These are the values that each method tries under each protocol. It tries every combination, and
keeps the one that does best on people whom that fit has not seen. A value in `params.yaml`
replaces a whole cell. `python scripts/grids.py` prints this page.""")
for name, method in METHODS.items():
    if method.parameters and not method.ablation_of:
        print(f"\n## `{name}`\n\n| Setting | {' | '.join(PROTOCOLS)} |\n|---|---|---|---|")
        for key, parameter in method.parameters.items():
            cells = (
                ", ".join(
                    f"{x:.4g}" if isinstance(x, float) else str(x) for x in parameter.values(each)
                )
                for each in PROTOCOLS
            )
            print(f"| `{key}` | {' | '.join(cells)} |")
