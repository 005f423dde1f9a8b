"""The chart of docs/performance.md, as SVG that changes only when the figures do."""

from pathlib import Path

import matplotlib.pyplot as plt

COLOURS = ["#0072b2", "#8fc7e8", "#d55e00"]
plt.rcParams.update(
    {"svg.fonttype": "none", "svg.hashsalt": "gcompact", "axes.spines.top": False, "axes.spines.right": False}
)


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
    figure.suptitle(title)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})
