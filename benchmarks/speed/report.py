"""A section's figures, and the Markdown table that shows them."""

from dataclasses import dataclass, field
from typing import Any

from kse_edge.runtime.evaluation.report import markdown_table

Row = dict[str, Any]


@dataclass
class Section:
    title: str
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # these void the figures

    def render(self) -> str:
        remarks = [f"- {note}" for note in self.notes]
        remarks += [f"- **FAILED: {failure}**" for failure in self.failures]
        blocks = [f"## {self.title}", _table(self.rows), "\n".join(remarks)]
        return "\n\n".join(filter(None, blocks)) + "\n"


def at_least(value: float, target: float | None, unit: str = "") -> Row:
    return {} if target is None else {"target": f">= {target:g}{unit}", "met": value >= target}


def under(*limits: tuple[float, float, str]) -> Row:
    """Each limit is a value, its target and their unit."""
    return {
        "target": ", ".join(f"< {target:g}{unit}" for _, target, unit in limits),
        "met": all(value < target for value, target, _ in limits),
    }


def format_number(value: float) -> str:
    """Three significant digits, or all of the whole part."""
    if isinstance(value, int) or abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:#.3g}".rstrip(".")


def _table(rows: list[Row]) -> str:
    if not rows:
        return ""
    keys = list(dict.fromkeys(key for row in rows for key in row))
    keys.sort(key=lambda key: key in ("target", "met"))
    header = [key.replace("_", " ") for key in keys]
    return markdown_table(header, [[_cell(row.get(key)) for key in keys] for row in rows]).rstrip()


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "NO"
    if isinstance(value, int | float):
        return format_number(value)
    return "" if value is None else str(value)
