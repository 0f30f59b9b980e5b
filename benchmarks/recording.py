"""Each benchmark prints its tables, and keeps them in benchmarks/results for the docs and plots."""

import json
import re
from pathlib import Path
from typing import Any

from model.runtime.cores import usable_cores
from service.cli.terminal import print_table

RESULTS = Path(__file__).parent / "results"
CPU_INFO = Path("/proc/cpuinfo")

Row = dict[str, Any]


def publish(benchmark: str, title: str, rows: list[Row]) -> None:
    """Replace one table of a benchmark's file. Figures are rounded as they are shown."""
    rows = [
        {k: round(float(v), 1) if isinstance(v, float) else v for k, v in r.items()} for r in rows
    ]
    print(f"\n{title}")
    print_table(rows)
    tables = read(benchmark) | {title: {"machine": machine(), "rows": rows}}
    text = json.dumps(tables, indent=1, ensure_ascii=False)
    (RESULTS / f"{benchmark}.json").write_text(text + "\n")


def read(benchmark: str) -> dict[str, Any]:
    path = RESULTS / f"{benchmark}.json"
    return json.loads(path.read_text()) if path.exists() else {}


def has_vnni() -> bool:
    return "_vnni" in CPU_INFO.read_text()


def machine() -> str:
    facts = CPU_INFO.read_text()
    name, family = (re.search(rf"{key}\s*: (.*)", facts) for key in ("model name", "cpu family"))
    vnni = "with" if has_vnni() else "without"
    described = f"{name[1]}, family {family[1]}" if name and family else "an unknown CPU"
    return f"{usable_cores()} cores of {described}, {vnni} VNNI"
