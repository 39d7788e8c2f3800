"""Runs the ceilings and every part's benchmarks, prints tables, and writes all figures as JSON."""

import argparse
import json
import math
import re
import shlex
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import asdict, dataclass
from pathlib import Path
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


@dataclass
class Target:
    """A row of targets.toml, which explains the fields."""

    title: str
    program: str
    benchmark: str
    on: str = "gpu"
    ranks: int = 1
    figure: str = TIME
    unit: str = ""
    scale: float = 1
    peer: str = ""
    peer_figure: str | float | None = None
    goal: float | None = None
    goal_ratio: float | None = None
    ceiling: str | None = None
    ceiling_per_unit: float = 1


@dataclass
class Score:
    title: str
    unit: str
    keel: float | None = None
    peer: str = ""
    peer_figure: float | None = None
    ratio: float | None = None
    goal: float | None = None
    verdict: str = "not run"
    share_of_ceiling: float | None = None
    peak_mb: float | None = None


def read_targets(path: Path) -> list[Target]:
    targets = []
    for entry in tomllib.loads(path.read_text())["targets"]:
        for overrides in entry.pop("cases", [{}]):
            case, row = str(overrides.pop("case", "")), entry | overrides
            targets.append(Target(**row | {key: row[key].replace("{}", case) for key in ("title", "benchmark")}))
    return targets


def parse_run(program: str, ranks: int, run: dict[str, Any]) -> Result:
    name = re.sub(r"/(iterations:\d+|manual_time)", "", run["name"])
    if run.get("error_occurred"):
        return Result(program, ranks, name, {}, run["error_message"])
    figures = {TIME: run["real_time"] * {"ns": 1e-3, "us": 1, "ms": 1e3, "s": 1e6}[run["time_unit"]]}
    for key, value in run.items():
        if isinstance(value, int | float) and math.isfinite(value) and not BOOKKEEPING.fullmatch(key):
            figures[key] = value
    return Result(program, ranks, name, figures)


def run_program(path: Path, pattern: str, ranks: int, launcher: str) -> tuple[dict[str, Any], list[Result]]:
    """The machine's description and the results. A program that fails gives one result that says so."""
    program = path.name.removesuffix("_benchmark")
    print(f"{path.name} on {ranks} rank(s)", file=sys.stderr, flush=True)
    with tempfile.NamedTemporaryFile("r", suffix=".json") as report:
        command = [*shlex.split(launcher), str(ranks)] if ranks > 1 else []
        command += [str(path), f"--benchmark_filter={pattern}", f"--benchmark_out={report.name}"]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        if done.returncode != 0:
            print(done.stderr, file=sys.stderr)
            return {}, [Result(program, ranks, "", {}, f"exit status {done.returncode}")]
        found = json.loads(report.read() or "{}")
    return found.get("context", {}), [parse_run(program, ranks, run) for run in found.get("benchmarks", [])]


def score(target: Target, results: list[Result], is_reference_card: bool) -> Score:
    """Recorded peers and absolute goals count only on the card that they are for."""
    by_name = {(result.program, result.ranks, result.name): result for result in results}
    row = Score(target.title, target.unit or target.figure)
    result = by_name.get((target.program, target.ranks, target.benchmark))
    if result is None or target.figure not in result.figures:
        row.verdict = "FAILED" if result else "not run"
        return row
    keel = row.keel = result.figures[target.figure] * target.scale
    row.peak_mb = result.figures.get("peak_MB")

    def times_better(than: float) -> float:
        return than / keel if target.figure == TIME else keel / than

    if isinstance(target.peer_figure, str):
        row.peer, row.peer_figure = target.peer, result.figures.get(target.peer_figure)
    elif is_reference_card and target.peer_figure:
        row.peer, row.peer_figure = f"{target.peer} (recorded)", target.peer_figure
    if row.peer_figure:
        row.ratio = times_better(row.peer_figure)
    if target.goal_ratio and row.peer_figure:
        row.goal = row.peer_figure * target.goal_ratio ** (-1 if target.figure == TIME else 1)
    elif is_reference_card:
        row.goal = target.goal
    row.verdict = "-" if row.goal is None else "met" if times_better(row.goal) >= 1 else "MISSED"

    if ceiling := by_name.get((CEILINGS, 1, f"ceiling/{target.ceiling}")):
        limit = ceiling.figures.get("GB/s") or ceiling.figures.get("GFLOP/s") or ceiling.figures[TIME]
        row.share_of_ceiling = times_better(limit / target.ceiling_per_unit)
    return row


def cell(value: str | float | None) -> str:
    if isinstance(value, str):
        return value
    return "-" if value is None else f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"


def table(header: list[str], rows: list[list[str | float | None]]) -> str:
    """Markdown, with the columns lined up."""
    lines = [header, *([cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)


def results_table(results: list[Result]) -> str:
    rows: list[list[str | float | None]] = []
    for result in results:
        counters = ", ".join(f"{key} {cell(value)}" for key, value in result.figures.items() if key != TIME)
        notes = f"FAILED: {result.error}" if result.error else counters
        rows.append([result.program, result.ranks, result.name, result.figures.get(TIME), notes])
    return table(["program", "ranks", "benchmark", TIME, "counters"], rows)


def scores_table(scores: list[Score]) -> str:
    rows: list[list[str | float | None]] = []
    for s in scores:
        share = None if s.share_of_ceiling is None else f"{s.share_of_ceiling:.0%}"
        rows.append([s.title, s.unit, s.keel, s.peer, s.peer_figure, s.ratio, s.goal, s.verdict, share, s.peak_mb])
    return table(["work", "unit", "Keel", "peer", "its figure", "ratio", "target", "", "of ceiling", "peak MB"], rows)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="run only these programs, as in: maps statistics")
    parser.add_argument("--programs", type=Path, default=Path("build/bin"), help="the folder of the *_benchmark files")
    parser.add_argument("--targets-only", action="store_true", help="run only the cases that have a target")
    parser.add_argument("--targets", type=Path, default=Path(__file__).with_name("targets.toml"))
    parser.add_argument("--launcher", default="mpiexec -n", help="starts several ranks; the count is appended")
    parser.add_argument("--output", type=Path, help="the JSON file (default: benchmarks.json beside the programs)")
    options = parser.parse_args()
    paths = sorted(options.programs.resolve().glob("*_benchmark"))
    options.paths = {path.name.removesuffix("_benchmark"): path for path in paths}
    for part in [CEILINGS, *options.parts]:
        if part not in options.paths:
            parser.error(f"{options.programs} has no {part}_benchmark")
    options.parts = [part for part in options.parts or options.paths if part != CEILINGS]
    options.output = options.output or options.programs / "benchmarks.json"
    if not options.output.parent.is_dir():
        parser.error(f"--output: there is no folder {options.output.parent}")
    return options


def main() -> int:
    options = parse_options()
    machine, results = run_program(options.paths[CEILINGS], ".", 1, options.launcher)
    side = "gpu" if machine.get("keel", "").startswith("Cuda") else "host"
    targets = read_targets(options.targets)
    targets = [target for target in targets if target.on == side and target.program in options.parts]

    for part in options.parts:
        for ranks in sorted({1} | {target.ranks for target in targets if target.program == part}):
            # The programs take POSIX expressions, in which `re.escape` would be wrong.
            names = [t.benchmark.replace("*", "[*]") for t in targets if (t.program, t.ranks) == (part, ranks)]
            run_all = ranks == 1 and not options.targets_only
            if run_all or names:
                pattern = "." if run_all else f"^({'|'.join(names)})/iterations"
                results += run_program(options.paths[part], pattern, ranks, options.launcher)[1]

    scores = [score(target, results, "H100" in machine.get("device", "")) for target in targets]
    record = {"machine": machine, "results": list(map(asdict, results)), "targets": list(map(asdict, scores))}
    options.output.write_text(json.dumps(record, indent=1) + "\n")
    print(f"{machine.get('device')}; {machine.get('keel')}\n\n{results_table(results)}\n{scores_table(scores)}")
    print(f"Wrote {options.output}", file=sys.stderr)
    return int(any(result.error for result in results))


if __name__ == "__main__":
    sys.exit(main())
