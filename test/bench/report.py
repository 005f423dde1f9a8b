"""Prints the tables of docs/performance.md from a benchmark's lines of JSON, and draws its chart.

report.py CHART_FOLDER RESULTS.jsonl
"""

import json
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from charts import draw_cells

Case = dict[str, Any]
CHARTS = Path(sys.argv[1])


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in [heading, ["---"] + ["--:"] * (len(heading) - 1), *rows]:
        print("|", " | ".join(row), "|")


def on_device(cases: list[Case]) -> None:
    names = {"floor": "Floor", "cub": "CUB", "thrust": "Thrust", "blelloch": "`blelloch`", "fused": "`fused`"}
    timed = [name for name in names if name in cases[0]]
    rows = [
        [c["label"], *(f"{c[k]:.3f}" for k in timed), f"{c['cub'] / c['fused']:.2f}", f"{c['floor'] / c['fused']:.0%}"]
        for c in cases
    ]
    table(["Case", *(names[name] for name in timed), "Speed over CUB", "Of floor"], rows)
    for name in timed[1:]:
        over_cub, of_floor = (geometric_mean(c[base] / c[name] for c in cases) for base in ["cub", "floor"])
        print(f"{name}: {over_cub:.2f} times CUB's speed, {of_floor:.1%} of the floor")


def cells(cases: list[Case]) -> None:
    on_device(cases)
    names = {"fused": "gcompact fused", "blelloch": "gcompact blelloch", "cub": "CUB"}
    rates = {c["label"]: {label: c["bytes"] / c[name] / 1e6 for name, label in names.items()} for c in cases}
    draw_cells(CHARTS / "gpu.svg", f"Compacting 1 GiB on the device ({cases[0]['gpu']})", rates)


def jobs(cases: list[Case]) -> None:
    on_device(cases)
    print("Seconds to compile:", *sorted(c["compile_seconds"] for c in cases))


def sizes(cases: list[Case]) -> None:
    rows: dict[str, dict[str, str]] = defaultdict(dict)
    for c in cases:
        kind, count = c["label"].split()
        rows[f"{int(count):,}"][kind] = f"{c['fused'] * 1e3:.1f} / {c['cub'] * 1e3:.1f}"
    table(["Elements", *next(iter(rows.values()))], ([count, *row.values()] for count, row in rows.items()))


def beside_peers(cases: list[Case]) -> None:
    peers = [name for name in max((c["seconds"] for c in cases), key=len) if name != "gcompact"]

    def row(c: Case) -> list[str]:
        times, ours = c["seconds"], c["seconds"]["gcompact"]
        others = (f"{times[peer]:.3g} ({times[peer] / ours:.2f})" if peer in times else "" for peer in peers)
        return [c["label"], f"{ours:.3g}", *others, f"{c['mib']:.1f}"]

    table(["Job", "gcompact", *peers, "MiB"], map(row, cases))


def milliseconds(case: Case) -> dict[str, float]:
    return {name: 1000 * time for name, time in case["seconds"].items()}


def lead(case: Case) -> float:
    """Our speed over the fastest peer's."""
    times = milliseconds(case)
    ours = times.pop("gcompact")
    return min(times.values()) / ours


def calls(cases: list[Case]) -> None:
    names = list(cases[0]["seconds"])

    def row(c: Case) -> list[str]:
        times = (f"{milliseconds(c)[name]:.3g}" if name in c["seconds"] else "" for name in names)
        return [c["label"], *times, f"{lead(c):.2f}", f"{c['peak_mib']:.0f} / {c['result_mib']:.0f}"]

    table(["Job", *names, "Speed over the faster", "Peak / result, MiB"], map(row, cases))


def gpu_arrays(cases: list[Case]) -> None:
    calls(cases)
    print(f"Geometric mean: {geometric_mean(map(lead, cases)):.2f}")


def short_calls(cases: list[Case]) -> None:
    names = list(cases[0]["seconds"])
    rows = ([c["label"], *(f"{1e6 * time:.0f}" for time in c["seconds"].values()), f"{lead(c):.2f}"] for c in cases)
    table(["Microseconds", *names, "Speed over the fastest other"], rows)
    print(f"Geometric mean: {geometric_mean(map(lead, cases)):.2f}")


def plain_times(cases: list[Case]) -> None:
    table(["Job", *cases[0]["seconds"]], ([c["label"], *(f"{t:.3g}" for t in c["seconds"].values())] for c in cases))


def highway(cases: list[Case]) -> None:
    peers = ["CopyIf", "CompressStore"]
    rows = (
        [f"{c['host']}: {c['label']}", *(f"{c['seconds'][peer] / c['seconds']['gcompact']:.2f}" for peer in peers)]
        for c in cases
    )
    table(["Job", *(f"Speed over `{peer}`" for peer in peers)], rows)


def growth(cases: list[Case]) -> None:
    rows = (
        [c["label"], *(f"{t:.3g}" for t in c["seconds"]), f"{c['seconds'][1] / c['seconds'][0]:.1f}"]
        + [f"{mib:.1f}" for mib in c["mib"]]
        for c in cases
    )
    table(["Input", "Small, s", "Large, s", "Ratio", "Small, MiB", "Large, MiB"], rows)


def bus(cases: list[Case]) -> None:
    names = {"read": "Reading alone", "cpu": "`-b cpu`", "gpu": "`-b gpu`, after start-up"}
    rows = ([label, f"{c[name]:.1f}", f"{c[name] / c['read']:.0%}"] for c in cases for name, label in names.items())
    table(["Run", "GB/s", "Of reading"], rows)


def auto(cases: list[Case]) -> None:
    def row(c: Case) -> list[str]:
        times = c["seconds"]
        excess = times["auto"] / min(times["cpu"], times["gpu"])
        return [c["label"], str(c["cores"]), *(f"{t:.3g}" for t in times.values()), f"{excess:.2f}"]

    table(["Job", "Cores", "CPU", "GPU", "`auto`", "`auto` over the best"], map(row, cases))


def main() -> None:
    views: list[Callable[[list[Case]], None]] = [cells, jobs, sizes, gpu_arrays, highway, growth, bus, auto]
    by_name = {view.__name__: view for view in views} | {"cpu_arrays": calls}
    by_name |= dict.fromkeys(["patterns", "bytes", "reductions"], on_device)
    by_name |= dict.fromkeys(["filters", "padded", "torch_calls", "cuda_compute"], short_calls)
    groups: dict[str, list[Case]] = defaultdict(list)
    for case in map(json.loads, Path(sys.argv[2]).read_text().splitlines()):
        groups[case["group"]].append(case)
    for name, cases in groups.items():
        print(f"\n## {name}, on {cases[0].get('host') or cases[0]['gpu']}\n")
        by_name.get(name, beside_peers if "mib" in cases[0] else plain_times)(cases)


main()
