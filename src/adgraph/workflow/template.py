"""Where the workflow's files are. In a checkout, `template` holds links to those at its root."""

from pathlib import Path

TEMPLATE = Path(__file__).parents[1] / "template"
RULES = TEMPLATE / "workflow" / "rules"
