"""Benchmark results as text and as a chart."""

import os
import platform
from pathlib import Path
from typing import Any

import psutil

Result = dict[str, Any]


def machine() -> str:
    memory = psutil.virtual_memory().total / 2**30
    system = f"{platform.system()} {platform.machine()}"
    return f"{system}, {os.cpu_count()} cores, {memory:.0f} GiB, Python {platform.python_version()}"


def speed_up(result: Result) -> float | None:
    """Over the fastest peer."""
    peers = [other["seconds"] for other in result["contenders"][1:] if not other["is_limit"]]
    return min(peers) / result["contenders"][0]["seconds"] if peers else None


def as_text(result: Result) -> str:
    lines = [f"\n{result['job']}: {result['title']}, {result['rows']:,} rows{_verdict(result)}"]
    for number, contender in enumerate(result["contenders"]):
        name = contender["name"] + " (limit)" * contender["is_limit"]
        ratio = f"{contender['seconds'] / result['contenders'][0]['seconds']:.2f}x" if number else ""
        figures = (
            f"{contender['seconds'] * 1000:12,.2f} ms {contender['peak_bytes'] / 1e6:8,.0f} MB {ratio:>9}"
        )
        lines.append(f"  {name:<48}{figures}  {contender['note']}".rstrip())
    return "\n".join(lines)


def draw(results: list[Result], path: Path) -> None:
    from matplotlib.figure import Figure

    ratios = {
        f"{result['title']}, {result['rows']:,} rows": ratio
        for result in results
        if (ratio := speed_up(result))
    }
    figure = Figure(figsize=(11, 1.2 + 0.25 * len(ratios)), layout="constrained")
    axes = figure.subplots()
    colours = ["#2a7f62" if ratio >= 1 else "#b5483a" for ratio in ratios.values()]
    bars = axes.barh(list(ratios), [ratio - 1 for ratio in ratios.values()], left=1, color=colours)
    axes.bar_label(bars, [f"{ratio:.1f}x" for ratio in ratios.values()], padding=3)
    axes.set(xscale="log", xlabel="times as fast as the fastest peer", ylim=(len(ratios), -1))
    axes.axvline(1, color="black", linewidth=0.8)
    axes.margins(x=0.1)
    figure.savefig(path)


def _verdict(result: Result) -> str:
    if not result["contenders"]:
        return ": FAILED"
    ratio, must, aim = speed_up(result), result["must"], result["aim"]
    if ratio is None or must is None or result["size"] != "usual":
        return ""
    met = "aim met" if aim and ratio >= aim else "floor met" if ratio >= must else "FLOOR MISSED"
    return f": {met} (floor {must:g}x, aim {aim or must:g}x)"
