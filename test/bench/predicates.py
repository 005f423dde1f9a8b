"""Tests of text and long lists, on two threads, beside mawk, Polars and DuckDB. Outputs are compared first.

predicates.py GCOMPACT [strings|lists]...
"""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from timing import GIB, Command, peak_mib, race, record, require_same

GCOMPACT = [sys.argv[1], "-b", "cpu", "-j", "2"]
RANDOM = np.random.default_rng(1)
os.environ["POLARS_MAX_THREADS"] = "2"


def write_associations(path: Path) -> pl.DataFrame:
    """About 100 MB, sorted by chromosome as such tables are."""
    rows = 1_950_000
    chromosomes = np.array([*map(str, range(1, 23)), "X"])
    table = pl.DataFrame(
        {
            "CHR": chromosomes[np.arange(rows) * len(chromosomes) // rows],
            "SNP": [f"rs{number}" for number in RANDOM.choice(10**9, rows, replace=False)],
            "BP": RANDOM.integers(10**4, 2 * 10**8, rows),
            "A1": RANDOM.choice(list("ACGT"), rows),
            "A2": RANDOM.choice(list("ACGT"), rows),
            "BETA": [f"{value:.5f}" for value in RANDOM.normal(0, 0.1, rows)],
            "SE": [f"{value:.5f}" for value in RANDOM.random(rows) / 10],
            "P": [f"{value:.4g}" for value in RANDOM.random(rows)],
        }
    )
    table.write_csv(path, separator="\t")
    return table


def race_on_table(label: str, table: Path, ours: list[str], awk: str, polars: str, sql: str) -> None:
    """`polars` goes on from the lazy table, and `sql` selects from `t`."""
    kept = {name: table.with_stem(name) for name in ["gcompact", "mawk", "polars", "duckdb"]}
    scan = f"pl.scan_csv('{table}', separator='\\t', schema_overrides={{'CHR': pl.String}})"
    source = f"read_csv('{table}', delim='\\t', types={{'CHR': 'VARCHAR'}})"
    query = f"SET threads=2; COPY (WITH t AS (FROM {source}) {sql}) TO '{kept['duckdb']}' (DELIMITER '\\t')"
    commands: dict[str, Command] = {
        "gcompact": [*GCOMPACT, *ours, table, "-o", kept["gcompact"]],
        "mawk": ["sh", "-c", f"mawk -F'\\t' -v OFS='\\t' {awk} {table} >{kept['mawk']}"],
        "polars": [
            sys.executable,
            "-c",
            f"import polars as pl; {scan}{polars}.sink_csv('{kept['polars']}', separator='\\t')",
        ],
        "duckdb": [sys.executable, "-c", f"import duckdb; duckdb.sql({query!r})"],
    }
    times = race(commands, 15, 4)
    require_same(label, kept["gcompact"].read_bytes(), kept["mawk"].read_bytes())
    # The others spell numbers their own way, and DuckDB's join keeps no order.
    mine, *theirs = (
        pl.read_csv(kept[name], separator="\t", infer_schema_length=None).sort("SNP")
        for name in ["gcompact", "polars", "duckdb"]
    )
    require_same(label, True, *map(mine.equals, theirs))
    record("strings", label, {"seconds": times, "mib": peak_mib(commands["gcompact"])})


def strings(folder: Path) -> None:
    table, ids = folder / "table.tsv", folder / "ids.txt"
    names = write_associations(table)["SNP"].sample(10**6, shuffle=True, seed=1)
    ids.write_text("\n".join(names) + "\n")
    os.sync()
    race_on_table(
        '`CHR == "X" and P < 0.5`, two columns written',
        table,
        ["-p", 'CHR == "X" and P < 0.5', "-s", "SNP,P"],
        shlex.quote('NR == 1 || $1 == "X" && $8 < 0.5 { print $2, $8 }'),
        ".filter((pl.col('CHR') == 'X') & (pl.col('P') < 0.5)).select('SNP', 'P')",
        "SELECT SNP, P FROM t WHERE CHR = 'X' AND P < 0.5",
    )
    race_on_table(
        "`SNP in @ids`, a million names",
        table,
        ["-p", f"SNP in @{ids}"],
        shlex.quote("NR == FNR { wanted[$1]; next } FNR == 1 || $2 in wanted") + f" {ids}",
        f".join(pl.scan_csv('{ids}', has_header=False, new_columns=['SNP']), on='SNP', how='semi')",
        f"FROM t WHERE SNP IN (FROM read_csv('{ids}', header=false))",
    )


def lists(folder: Path) -> None:
    """Members are even, so no two are neighbours. In the last case they are all the even values that occur."""
    array = folder / "array"
    for length, bound in [(10, 10**7), (100, 10**7), (5000, 10**7), (10**6, 10**7), (5000, 5000)]:
        values = RANDOM.integers(0, 2 * bound, GIB // 16, np.int32)
        values.tofile(array)
        os.sync()
        members, path = 2 * RANDOM.choice(bound, length, replace=False), folder / "members"
        path.write_text("".join(f"{member}\n" for member in members))
        items = f"({', '.join(map(str, members))})" if length <= 5000 else f"@{path}"
        command: Command = [*GCOMPACT, "-t", "i32", "-p", f"in {items}", array]
        kept = values[np.isin(values, members)]
        label = f"`in` a list of {length:,}, 256 MiB of i32, {len(kept) / len(values):.2%} kept"
        require_same(label, subprocess.check_output(command), kept.tobytes())
        record("lists", label, {"seconds": race({"gcompact": command, "cat": ["cat", array]}, 15)})


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for group in [strings, lists]:
            if group.__name__ in sys.argv[2:] or not sys.argv[2:]:
                group(Path(folder))


main()
