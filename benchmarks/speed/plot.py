"""One picture: latency for each workload above, cold start and memory below."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from speed.machine import summarise
from speed.peers import LABELS
from speed.report import Row, format_number

_OURS, _PEER, _NO_MODEL = "#0b6fb8", "#7d8590", "#d3d7dc"
_COLD_PANELS = {"seconds": ("Cold start", "s"), "peak_MiB": ("Peak memory, short text", "MiB")}


def draw(results: dict[str, Any], path: Path) -> bool:
    """Returns whether there was anything to draw."""
    painters = {"peers": _draw_latency, "cold": _draw_cold}
    sections = results["sections"]
    bands = {name: rows for name in painters if (rows := sections.get(name, {}).get("rows"))}
    if not bands:
        return False
    heights = [1.1 + 0.33 * len({row["contender"] for row in rows}) for rows in bands.values()]
    figure = Figure(figsize=(13, 0.4 + sum(heights)), layout="constrained")
    figure.suptitle(f"{results['model']} model on {summarise(results['hardware'])}")
    areas = figure.subfigures(len(bands), 1, squeeze=False, height_ratios=heights)
    for area, (name, rows) in zip(areas.flat, bands.items(), strict=True):
        painters[name](area, rows)
    figure.savefig(path, dpi=110)
    return True


def _draw_latency(area: Any, rows: list[Row]) -> None:
    groups = {work: list(group) for work, group in groupby(rows, itemgetter("work"))}
    panels = area.subplots(1, len(groups), sharey=True, squeeze=False)
    for axes, (work, group) in zip(panels.flat, groups.items(), strict=True):
        speedup = group[0].get("speedup")
        lead = f"\n{speedup:.1f}× the fastest model peer's speed" if speedup else ""
        _bars(axes, group, "p50_ms", "p95_ms", "ms")
        axes.set_title(work.capitalize() + lead, loc="left", fontsize=11)
    note = "Bars: median per document. Lines: up to the 95th percentile. Pale bars run no model."
    area.supxlabel(note, fontsize=9, color="#555555")


def _draw_cold(area: Any, rows: list[Row]) -> None:
    panels = area.subplots(1, len(_COLD_PANELS), sharey=True)
    for axes, (key, (title, unit)) in zip(panels, _COLD_PANELS.items(), strict=True):
        _bars(axes, rows, key, key, unit)
        axes.set_title(title, loc="left", fontsize=11)


def _bars(axes: Any, rows: Sequence[Row], key: str, end_key: str, unit: str) -> None:
    names, values, ends = ([row[each] for row in rows] for each in ("contender", key, end_key))
    axes.barh(names, values, height=0.68, color=[_colour(name) for name in names])
    axes.hlines(names, values, ends, color="#333333", linewidth=1)
    for place, (value, end) in enumerate(zip(values, ends, strict=True)):
        axes.text(end, place, f"  {format_number(value)} {unit}", va="center", fontsize=10)
    axes.set(xlim=(0, 1.3 * max(ends)), ylim=(len(rows) - 0.5, -0.5), xticks=[])
    axes.tick_params(left=False)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def _colour(name: str) -> str:
    if name.startswith("kse-edge"):
        return _OURS
    return _PEER if name.startswith(tuple(LABELS.values())) else _NO_MODEL
