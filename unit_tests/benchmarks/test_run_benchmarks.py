"""The scoring of perf_tests/run_benchmarks.py, on programs that report made-up figures."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

RUNNER = Path(__file__).parents[2] / "perf_tests/run_benchmarks.py"
TARGETS = """
[[targets]]
title = "time"
program = "part"
benchmark = "a"
peer_figure = "peer_us"
goal_ratio = 4
[[targets]]
title = "rate"
program = "part"
benchmark = "a"
figure = "GB/s"
peer_figure = 100
goal = 400
ceiling = "read"
"""


def run(folder, device, part, *options):
    for program, fields in {"ceilings": {"name": "ceiling/read", "GB/s": 1000}, "part": part}.items():
        report = {"context": {"keel": "Cuda", "device": device}, "benchmarks": [{"real_time": 2, "time_unit": "ms"}]}
        report["benchmarks"][0] |= fields
        path = folder / f"{program}_benchmark"
        path.write_text(f"#!/bin/sh\necho '{json.dumps(report)}' >\"${{2#*=}}\"\n")
        path.chmod(0o755)
    done = subprocess.run([sys.executable, RUNNER, "--programs", folder, *options], capture_output=True, text=True)
    return done, json.loads((folder / "benchmarks.json").read_text())["targets"]


@pytest.mark.parametrize(("device", "ratio", "verdict"), [("NVIDIA H100", 5, "met"), ("NVIDIA A10", None, "-")])
def test_recorded_figures_count_only_on_their_card(tmp_path, device, ratio, verdict):
    (tmp_path / "targets.toml").write_text(TARGETS)
    part = {"name": "a/iterations:1/manual_time", "peer_us": 6000, "GB/s": 500}
    done, (time, rate) = run(tmp_path, device, part, "--targets", tmp_path / "targets.toml")
    assert (time["keel"], time["ratio"], time["goal"], time["verdict"]) == (2000, 3, 1500, "MISSED")
    assert (rate["ratio"], rate["verdict"], rate["share_of_ceiling"]) == (ratio, verdict, 0.5)
    assert (done.returncode, "MISSED" in done.stdout) == (0, True)


def test_a_wrong_result_fails_the_run(tmp_path):
    done, _ = run(tmp_path, "any", {"name": "a", "error_occurred": True, "error_message": "wrong sum"})
    assert (done.returncode, "FAILED: wrong sum" in done.stdout) == (1, True)
