"""Runs programs that report in Google Benchmark's JSON."""

import json
import math
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from typing import Any

TIME = "us"
CEILINGS = "ceilings"
# The rest of a run's fields are the benchmark's own counters.
BOOKKEEPING = re.compile(r".*_(index|time)|repetitions|threads|iterations|error_occurred")


@dataclass
class Result:
    program: str
    ranks: int
    name: str
    figures: dict[str, float]
    error: str | None = None
    # Who ran the case of this name, if not Keel.
    peer: str | None = None


def parse_run(program: str, ranks: int, run: dict[str, Any]) -> Result:
    name = re.sub(r"/(iterations:\d+|manual_time)", "", run["name"])
    if run.get("error_occurred"):
        return Result(program, ranks, name, {}, run["error_message"], run.get("label"))
    figures = {TIME: run["real_time"] * {"ns": 1e-3, "us": 1, "ms": 1e3, "s": 1e6}[run["time_unit"]]}
    for key, value in run.items():
        if isinstance(value, int | float) and math.isfinite(value) and not BOOKKEEPING.fullmatch(key):
            figures[key] = value
    return Result(program, ranks, name, figures, peer=run.get("label"))


def pattern_of(names: list[str]) -> str:
    """The programs take POSIX expressions, in which `re.escape` would be wrong."""
    return f"^({'|'.join(name.replace('*', '[*]') for name in names)})/iterations"


def run_program(program: str, command: list[str], pattern: str, ranks: int = 1) -> tuple[dict[str, Any], list[Result]]:
    """The machine's description and the results. A program that fails gives one result that says so."""
    start = time.perf_counter()
    with tempfile.NamedTemporaryFile("r", suffix=".json") as report:
        command = [*command, f"--benchmark_filter={pattern}", f"--benchmark_out={report.name}"]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        print(f"{program} on {ranks} rank(s): {time.perf_counter() - start:.1f} s", file=sys.stderr, flush=True)
        if done.returncode != 0:
            print(done.stderr, file=sys.stderr)
            return {}, [Result(program, ranks, "", {}, f"exit status {done.returncode}")]
        found = json.loads(report.read() or "{}")
    return found.get("context", {}), [parse_run(program, ranks, run) for run in found.get("benchmarks", [])]


def compare_with_peers(results: list[Result]) -> None:
    """Fails a peer's result whose energy is not Keel's: the two would have done different work."""
    ours = {result.name: result.figures.get("energy") for result in results if not result.peer}
    for result in results:
        energy, expected = result.figures.get("energy"), ours.get(result.name)
        if result.peer and energy and expected and not math.isclose(energy, expected, rel_tol=1e-8):
            result.figures, result.error = {}, f"its energy is {energy}, and Keel's {expected}"
