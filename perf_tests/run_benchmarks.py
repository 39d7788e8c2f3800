"""Runs the ceilings, every part's benchmarks and the installed peers, prints tables, and writes all figures as JSON."""

import argparse
import json
import os
import shlex
import sys
import time
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

from runner.commands import COMMANDS, Command, time_commands
from runner.gaps import Family, find_gaps
from runner.results import CEILINGS, Result, compare_with_peers, pattern_of, run_program
from runner.rows import read_rows
from runner.scaling import project_weak_scaling
from runner.scores import Target, score
from runner.tables import gaps_table, results_table, scaling_table, scores_table

HERE = Path(__file__).resolve().parent
WEAK_SCALING = "^weak/"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"run only these, as in: maps statistics {COMMANDS}")
    parser.add_argument("--programs", type=Path, default=Path("build/bin"), help="the folder of the *_benchmark files")
    parser.add_argument("--targets-only", action="store_true", help="run only the cases that have a target")
    parser.add_argument("--no-peers", action="store_true", help="leave out the peers that are programs of their own")
    parser.add_argument(
        "--ranks",
        type=lambda text: sorted({1, *map(int, text.split(","))}),
        default=[count for count in (1, 2, 4) if count <= (os.cpu_count() or 1)],
        help="for weak scaling and the commands (default: 1,2,4, as far as there are cores)",
    )
    parser.add_argument("--launcher", default="mpiexec -n", help="starts several ranks; the count is appended")
    parser.add_argument("--tables", type=Path, default=HERE, help="the folder of targets.toml and its like")
    parser.add_argument("--output", type=Path, help="the JSON file (default: benchmarks.json beside the programs)")
    options = parser.parse_args()
    options.programs = options.programs.resolve()
    options.paths = {
        path.name.removesuffix("_benchmark"): path for path in sorted(options.programs.glob("*_benchmark"))
    }
    if (options.programs / "keel").exists():
        options.paths[COMMANDS] = options.programs / "keel"
    for part in [CEILINGS, *options.parts]:
        if part not in options.paths:
            parser.error(f"{options.programs} has no program for {part}")
    options.parts = [part for part in options.parts or options.paths if part != CEILINGS]
    options.output = options.output or options.programs / "benchmarks.json"
    if not options.output.parent.is_dir():
        parser.error(f"--output: there is no folder {options.output.parent}")
    return options


def command_line(options: argparse.Namespace, part: str, ranks: int) -> list[str]:
    return [*([*shlex.split(options.launcher), str(ranks)] if ranks > 1 else []), str(options.paths[part])]


def run_part(options: argparse.Namespace, part: str, targets: list[Target]) -> list[Result]:
    results: list[Result] = []
    own_targets = [target for target in targets if target.program == part]
    for ranks in sorted({*options.ranks, *(target.ranks for target in own_targets)}):
        names = [target.benchmark for target in own_targets if target.ranks == ranks]
        patterns = [pattern_of(names)] if names else []
        if not options.targets_only and ranks == 1:
            patterns = ["."]
        elif not options.targets_only and ranks in options.ranks and any(r.name.startswith("weak/") for r in results):
            patterns.append(WEAK_SCALING)
        if patterns:
            results += run_program(part, command_line(options, part, ranks), "|".join(patterns), ranks)[1]
    return results


def run_peers(options: argparse.Namespace, side: str, targets: list[Target]) -> list[Result]:
    """Each runs those of the targets' cases that it knows, under Keel's names."""
    names = [target.benchmark for target in targets if target.ranks == 1]
    peers = {path.name: [str(path)] for path in sorted(options.programs.glob("*_peer"))}
    if find_spec("numpy"):
        peers["array_peers"] = [sys.executable, str(HERE / "peers/array_peers.py"), side]
    return [result for name, line in peers.items() for result in run_program(name, line, pattern_of(names))[1]]


def main() -> int:
    start, options = time.perf_counter(), parse_options()
    machine, results = run_program(CEILINGS, command_line(options, CEILINGS, 1), ".")
    side = "gpu" if machine.get("keel", "").startswith("Cuda") else "host"
    targets = [Target(**row) for row in read_rows(options.tables / "targets.toml", side)]
    targets = [target for target in targets if target.program in options.parts]

    for part in options.parts:
        if part != COMMANDS:
            results += run_part(options, part, targets)
        elif not options.targets_only:
            commands = [Command(**row) for row in read_rows(options.tables / "commands.toml", side)]
            results += time_commands(commands, lambda n: command_line(options, COMMANDS, n), side, options.ranks)
    if targets and not options.no_peers:
        results += run_peers(options, side, targets)
        compare_with_peers(results)

    scores = [score(target, results, "H100" in machine.get("device", "")) for target in targets]
    families = [Family(**row) for row in read_rows(options.tables / "families.toml", side)]
    gaps = find_gaps(families, results, side == "gpu")
    model = project_weak_scaling(results)
    seconds = time.perf_counter() - start
    record = {"machine": machine, "seconds": seconds, "results": results}
    record |= {"gaps": gaps, "weak_scaling_model": model, "targets": scores}
    options.output.write_text(json.dumps(record, indent=1, default=asdict) + "\n")
    print(f"{machine.get('device')}; {machine.get('keel')}\n")
    print(
        *filter(None, [results_table(results), gaps_table(gaps), scaling_table(model), scores_table(scores)]), sep="\n"
    )
    print(f"Wrote {options.output} after {seconds:.0f} s", file=sys.stderr)
    return int(any(result.error for result in results))


if __name__ == "__main__":
    sys.exit(main())
