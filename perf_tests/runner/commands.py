"""Times the keel command from start to exit, on the rows of commands.toml."""

import json
import math
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .inputs import WRITERS
from .results import TIME, Result

COMMANDS = "commands"
MESHES = Path(__file__).resolve().parents[2] / "unit_tests/physics/helmholtz/data/meshes"


@dataclass
class Command:
    name: str
    arguments: str
    size: dict[str, int] = field(default_factory=lambda: {"gpu": 0, "host": 0})
    input: str | None = None
    expect: dict[str, list[float]] = field(default_factory=dict)
    scales: bool = False


def fault_of(command: Command, report: dict[str, Any]) -> str | None:
    for key, (low, high) in command.expect.items():
        numerator, *divisors = (report[name] for name in key.split("/"))
        value = numerator / math.prod(divisors)
        if not low <= value <= high:
            return f"{key} is {value}"
    return None


def time_command(command: Command, line: list[str], ranks: int, folder: Path) -> Result:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen([*line, "--json"], cwd=folder, stdout=output, stderr=errors)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if process.returncode != 0:
            return Result(COMMANDS, ranks, command.name, {}, errors.read().strip().rpartition("\n")[2] or "it failed")
        found = json.load(output)
    report = found[-1] if isinstance(found, list) else found
    if fault := fault_of(command, report):
        return Result(COMMANDS, ranks, command.name, {}, fault)
    own_timings = {key: value for key, value in report.items() if "_second" in key and value is not None}
    return Result(COMMANDS, ranks, command.name, {TIME: 1e6 * seconds, "host_MB": usage.ru_maxrss / 1e3} | own_timings)


def time_commands(
    commands: list[Command], keel_on: Callable[[int], list[str]], side: str, rank_counts: list[int]
) -> list[Result]:
    """In one folder and in order, so that a command may read what an earlier one wrote."""
    start, results = time.perf_counter(), []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "meshes").symlink_to(MESHES)
        for command in commands:
            size = command.size[side]
            if command.input:
                WRITERS[command.input](folder / command.input, size)
            arguments = shlex.split(command.arguments.replace("SIZE", str(size)))
            for ranks in rank_counts if command.scales else [1]:
                results.append(time_command(command, keel_on(ranks) + arguments, ranks, folder))
    print(f"{COMMANDS}: {time.perf_counter() - start:.1f} s", file=sys.stderr, flush=True)
    return results
