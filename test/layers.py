"""Checks that the source keeps its shape: which folders may include which, and what stays within one folder."""

import graphlib
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# A folder may include itself, those listed for it, and whatever they may include.
BELOW = {
    "cli": ["run"],
    "run": ["reports", "engine"],
    "reports": ["formats"],
    "formats": ["schema"],
    "schema": ["io"],
    "io": ["base"],
    "python": ["include"],
    "api": ["include", "engine"],
    "include": [],
    "engine": ["backends/cpu", "backends/gpu"],
    "backends/cpu": ["pred"],
    "backends/gpu": ["cuda"],
    "cuda": ["pred"],
    "pred": ["base"],
    "base": [],
}
# What only one folder may hold, outside comments.
CONFINED = {
    "cli run reports formats schema": (r'"[^"\n]*(?<![\w-])--[a-z][^"\n]*"', "an option's name"),
    "reports formats schema": (r"\bgc_\w+_format\b(?!\()|#include \"formats/", "a particular format"),
    "engine cli": (r"\bpthread_create\b", "how to start a thread"),
}


def reachable(layer: str) -> set[str]:
    return {layer}.union(*map(reachable, BELOW[layer]))


def layer_of(path: Path) -> str:
    parts = path.relative_to(ROOT).parts
    return parts[0] if parts[0] != "src" else "/".join(parts[1 : 3 if parts[1] == "backends" else 2])


def find_faults() -> list[str]:
    faults = []
    modules: dict[Path, set[Path]] = {}
    for path in sorted(
        path for top in ["src", "include", "cuda", "python/native"] for path in (ROOT / top).rglob("*.*")
    ):
        text, layer = path.read_text(), layer_of(path)
        if layer not in BELOW:
            faults.append(f"{path}: is in no layer")
            continue
        for name in re.findall(r'^#include "(.*)"', text, re.MULTILINE):
            included = next(
                top / name
                for top in [ROOT / "src", ROOT / "cuda", ROOT / "include", path.parent]
                if (top / name).exists()
            )
            if layer_of(included) not in reachable(layer):
                faults.append(f"{path}: {layer}/ may not include {name}")
            if included.with_suffix("") != path.with_suffix(""):
                modules.setdefault(path.with_suffix(""), set()).add(included.with_suffix(""))
        for home, (pattern, what) in CONFINED.items():
            if layer not in home.split() and (found := re.search(pattern, re.sub("//.*", "", text))):
                faults.append(f"{path}: only {home}/ may know {what}: {found[0]}")
    try:
        graphlib.TopologicalSorter(modules).prepare()
    except graphlib.CycleError as cycle:
        faults.append("these include each other: " + " ".join(str(path.relative_to(ROOT)) for path in cycle.args[1]))
    return faults


sys.exit("\n".join(find_faults()) or None)
