"""The charts of docs/performance.md, as SVG that changes only when the figures do."""

from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

COLOURS = ["#0072b2", "#8fc7e8", "#d55e00"]
plt.rcParams.update(
    {"svg.fonttype": "none", "svg.hashsalt": "gcompact", "axes.spines.top": False, "axes.spines.right": False}
)


def save(figure: Figure, path: Path, title: str) -> None:
    figure.suptitle(title)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def draw_cells(path: Path, title: str, rates: dict[str, dict[str, float]]) -> None:
    """A panel for each type. The keys of `rates` are such as "f32 50%"."""
    kinds = list(dict.fromkeys(label.split()[0] for label in rates))
    figure = plt.figure(figsize=(9, 3.6), layout="constrained")
    for kind, axes in zip(kinds, figure.subplots(1, len(kinds), sharey=True, squeeze=False)[0], strict=True):
        panel = {int(label.split()[1][:-1]): cell for label, cell in rates.items() if label.split()[0] == kind}
        for name, colour in zip(next(iter(panel.values())), COLOURS, strict=True):
            axes.plot(list(panel), [cell[name] for cell in panel.values()], "o-", color=colour, label=name)
        axes.set(title=kind, xlabel="% kept", xticks=[0, 50, 100])
        axes.grid(axis="y", alpha=0.3)
    figure.axes[0].set(ylabel="GB/s of input (higher is better)", ylim=0)
    save(figure, path, title)


def draw_bars(path: Path, title: str, unit: str, times: dict[str, dict[str, float]]) -> None:
    """A group of up to three bars for each job. The first job has all three."""
    figure, axes = plt.subplots(figsize=(8, 1.6 + len(times) / 2), layout="constrained")
    for k, name in enumerate(next(iter(times.values()))):
        bars = {row + (k - 1) * 0.28: job[name] for row, job in enumerate(times.values()) if name in job}
        drawn = axes.barh(list(bars), list(bars.values()), 0.27, color=COLOURS[k], label=name)
        axes.bar_label(drawn, fmt="%.2f", padding=3, size=8)
    axes.set_yticks(range(len(times)), [label.replace("`", "") for label in times])
    axes.invert_yaxis()
    axes.margins(y=0.02)
    axes.set_xlabel(f"{unit} (lower is better)")
    save(figure, path, title)
