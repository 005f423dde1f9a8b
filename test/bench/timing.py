"""Times whole processes side by side, and prints each case as a line of JSON."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

Command = Sequence[str | Path]
MIB = 1 << 20
GIB = 1 << 30


def seconds(*commands: Command) -> float:
    """The time until all of the commands, started together, have ended."""
    start = time.perf_counter()
    for process in [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]:
        if process.wait():
            raise SystemExit(f"failed: {process.args!r}")
    return time.perf_counter() - start


def race(
    commands: Mapping[str, Command],
    rounds: int,
    patience: float = 3,
    choose: Callable[[list[float]], float] = statistics.median,
) -> dict[str, float]:
    """Median times by default. Commands take turns, so drift hits all alike; one that is out of patience sits out."""
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            if sum(times[name]) < patience:
                times[name].append(seconds(command))
    return {name: choose(samples) for name, samples in times.items()}


def checksum(command: Command) -> bytes:
    with subprocess.Popen(command, stdout=subprocess.PIPE) as producer:
        result = subprocess.check_output(["cksum"], stdin=producer.stdout)
    if producer.returncode:
        raise SystemExit(f"failed: {command!r}")
    return result


def require_same(label: str, *results: object) -> None:
    if any(result != results[0] for result in results):
        raise SystemExit(f"{label}: the outputs differ")


def peak_mib(command: Command) -> float:
    run = subprocess.run(["time", "-f", "%M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return int(run.stderr.split()[-1]) / 1024


def on_cores(count: int, command: Command) -> Command:
    return ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:count])), *command]


def cpu_name() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next((line.split(": ")[1] for line in lines if line.startswith("model name")), os.uname().machine)


def record(group: str, label: str, figures: Mapping[str, object]) -> None:
    print(json.dumps({"group": group, "label": label, "host": cpu_name(), **figures}), flush=True)
