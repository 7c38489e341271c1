"""Draws the ratios as a bar chart."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure


def draw(ratios: Mapping[str, Mapping[str, float]], path: Path) -> None:
    """`ratios` has a panel's title, then a data set's name."""
    figure = Figure(figsize=(3.1 * len(ratios), 2.3), layout="constrained", facecolor="white")
    for axes, (title, bars) in zip(
        figure.subplots(1, len(ratios), squeeze=False)[0], ratios.items(), strict=True
    ):
        drawn = axes.barh(list(bars), list(bars.values()), color="#2a6f97")
        axes.bar_label(
            drawn, fmt=lambda ratio: f"{ratio:.1f}x" if ratio < 10 else f"{ratio:,.0f}x", padding=3
        )
        axes.set_title(title, loc="left", fontsize=10)
        axes.invert_yaxis()
        axes.margins(x=0.22)
        axes.set_xticks([])
        axes.tick_params(length=0)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.supxlabel("Times faster than the peer, on one thread. Each panel has its own scale.", fontsize=9)
    with rc_context({"svg.hashsalt": "ratios"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
