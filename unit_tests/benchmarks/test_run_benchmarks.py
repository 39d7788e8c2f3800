"""The scoring of perf_tests/run_benchmarks.py, on programs that report made-up figures."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

PERF_TESTS = Path(__file__).parents[2] / "perf_tests"
TABLES = {
    "targets": """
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
""",
    "families": """
[[families]]
members = "[a-z]+"
tuned = "a"
smallest = "tiny"
figure = "GB/s"
""",
    "commands": """
[[commands]]
name = "run {}"
arguments = "SIZE"
expect = { "size/half" = [2, 2] }
cases = [{ case = "right", size = { gpu = 8, host = 0 } }, { case = "wrong", size = { gpu = 6, host = 0 } }]
""",
}


def write_program(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def run(folder, *cases, device="NVIDIA H100", peer=None):
    for name, text in TABLES.items():
        (folder / f"{name}.toml").write_text(text)
    programs = {"ceilings_benchmark": [{"name": "ceiling/read", "GB/s": 1000}], "part_benchmark": cases}
    for program, runs in (programs | ({"other_peer": [peer]} if peer else {})).items():
        runs = [{"real_time": 2, "time_unit": "ms"} | fields for fields in runs]
        report = {"context": {"keel": "Cuda", "device": device}, "benchmarks": runs}
        write_program(folder / program, f"echo '{json.dumps(report)}' >\"${{2#*=}}\"")
    line = [sys.executable, PERF_TESTS / "run_benchmarks.py", "--programs", folder, "--tables", folder, "--ranks", "1"]
    done = subprocess.run(line, capture_output=True, text=True)
    return done, json.loads((folder / "benchmarks.json").read_text())


@pytest.mark.parametrize(("device", "ratio", "verdict"), [("NVIDIA H100", 5, "met"), ("NVIDIA A10", None, "-")])
def test_recorded_figures_count_only_on_their_card(tmp_path, device, ratio, verdict):
    done, record = run(tmp_path, {"name": "a/iterations:1/manual_time", "peer_us": 6000, "GB/s": 500}, device=device)
    time, rate = record["targets"]
    assert (time["keel"], time["ratio"], time["goal"], time["verdict"]) == (2000, 3, 1500, "MISSED")
    assert (rate["ratio"], rate["verdict"], rate["share_of_ceiling"]) == (ratio, verdict, 0.5)
    assert (done.returncode, "MISSED" in done.stdout) == (0, True)


def test_a_wrong_result_fails_the_run(tmp_path):
    done, _ = run(tmp_path, {"name": "a", "error_occurred": True, "error_message": "wrong sum"})
    assert (done.returncode, "FAILED: wrong sum" in done.stdout) == (1, True)


@pytest.mark.parametrize(("energy", "status", "ratio"), [(7, 0, 2), (7.001, 1, 5)])
def test_a_peer_that_ran_replaces_the_record_if_it_did_the_same_work(tmp_path, energy, status, ratio):
    peer = {"name": "a", "label": "other", "GB/s": 250, "energy": energy}
    done, record = run(tmp_path, {"name": "a", "GB/s": 500, "energy": 7}, peer=peer)
    assert (done.returncode, record["targets"][1]["ratio"]) == (status, ratio)


def test_gaps_come_worst_first_and_allow_for_the_fixed_cost(tmp_path):
    rates = {"a": (500, 2), "tiny": (1, 0.02), "odd": (100, 2), "medium": (200, 0.1)}
    _, record = run(tmp_path, *({"name": name, "GB/s": rate, "real_time": ms} for name, (rate, ms) in rates.items()))
    assert [(gap["name"], round(gap["share"], 2)) for gap in record["gaps"]] == [
        ("odd", 0.21),
        ("medium", 0.6),
        ("tiny", 1),
    ]


def test_the_scaling_model_adds_what_no_work_hides(monkeypatch):
    monkeypatch.syspath_prepend(PERF_TESTS)
    from runner.scaling import project

    one, four = {"step_us": 100, "alone_us": 90}, {"alone_us": 110, "sent_bytes": 240_000, "reductions": 1}
    hidden = project("weak/shallow_water/1", one, four)
    assert hidden.efficiencies == pytest.approx([100 / (120 + 12 * rounds) for rounds in (1, 2, 3, 4)])
    exposed = project("weak/dynamics/1", one, four)
    assert (exposed.local_us, exposed.exposed_us) == pytest.approx((30, 12 + 19 * 1.05 + 15))


def test_a_command_is_checked_and_timed(tmp_path):
    write_program(tmp_path / "keel", """echo '{"size": '$1', "half": 4}'""")
    done, record = run(tmp_path, {"name": "a"})
    right, wrong = (result for result in record["results"] if result["program"] == "commands")
    assert (right["error"], right["figures"]["us"] > 0) == (None, True)
    assert (done.returncode, wrong["error"], wrong["figures"]) == (1, "size/half is 1.5", {})
