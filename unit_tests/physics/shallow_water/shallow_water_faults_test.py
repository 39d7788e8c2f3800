"""Restarts, signals, kills and full disks."""

import random
import resource
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

RIVER = (
    *("shallow-water", "--cells", 43, 29, "--bed", "3000-x/20+0.3*sin(x/3)*cos(y/2)", "--level", "x<12?3001:0"),
    *("--manning", 0.03, "--west", "inflow=0.3", "--east", "open", "--south", "periodic", "--north", "periodic"),
)


def last_frame(path):
    with h5py.File(path) as file:
        frame = len(file["time"]) - 1
        return [file[name][frame].tobytes() for name in ("time", "step", "h", "hu", "hv")]


def start(keel, *options):
    """A run without end, once it has written its first frame."""
    line = keel.command_line(*RIVER, "--end-time", 1e6, "--output", "cut.h5", "--force", *options)
    process = subprocess.Popen(line, cwd=keel.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    assert process.stderr.readline().startswith("t = 0 s")
    return process


@pytest.mark.parametrize("options", [(), ("--precision", "single"), ("--scheme", "hll")])
def test_a_restart_on_other_ranks_has_the_bits_of_an_unbroken_run(keel, options):
    keel.json(*RIVER, *options, "--save-every", 0.7, "--end-time", 4, "--output", "whole.h5")
    keel.json(*RIVER, *options, "--save-every", 0.7, "--end-time", 1.4, "--output", "first.h5", ranks=2)
    keel.json("shallow-water", "--restart", "first.h5", "--end-time", 4, "--output", "second.h5", ranks=3)
    keel.json(*RIVER, "--restart", "first.h5", "--end-time", 4, "--output", "third.h5")
    assert (
        last_frame(keel.folder / "second.h5")
        == last_frame(keel.folder / "third.h5")
        == last_frame(keel.folder / "whole.h5")
    )


def test_a_restart_that_does_not_fit_is_refused(keel):
    keel.json(*RIVER, "--end-time", 1, "--output", "a.h5")
    restart = ("shallow-water", "--restart", "a.h5")
    assert "--end-time" in keel.mistake(*restart, "--end-time", 0.5)
    assert "another grid" in keel.mistake(*restart, "--cells", 43, 30)
    assert "another bed" in keel.mistake(*restart, "--cells", 43, 29)
    with h5py.File(keel.folder / "a.h5", "r+") as file:
        file.attrs["keel_format_version"] = 99
    assert "version 99" in keel.mistake(*restart)
    (keel.folder / "a.h5").write_bytes((keel.folder / "a.h5").read_bytes()[:9000])
    assert "truncated" in keel.mistake(*restart)


def test_a_file_of_format_1_still_restarts(keel):
    fixture = Path(__file__).parent / "data/format_1.h5"
    result = keel.json("shallow-water", "--restart", fixture, "--end-time", 2)
    with h5py.File(fixture) as file:
        assert result["initial_volume"] == pytest.approx(file["h"][-1].sum(), rel=1e-14)
        assert result["steps"] > file["step"][-1] > 0


def test_sigterm_leaves_a_checkpoint(keel):
    process = start(keel)
    time.sleep(0.05)
    process.send_signal(signal.SIGTERM)
    output, log = process.communicate(timeout=60)
    assert process.returncode == 0 and "--restart cut.h5" in log and "true" in output
    with h5py.File(keel.folder / "cut.h5") as file:
        end = float(file["time"][-1]) + 1
    keel.json("shallow-water", "--restart", "cut.h5", "--end-time", end, "--output", "resumed.h5", ranks=2)
    keel.json(*RIVER, "--end-time", end, "--output", "whole.h5")
    assert last_frame(keel.folder / "resumed.h5") == last_frame(keel.folder / "whole.h5")


def expect_finished_frames_are_whole(keel):
    with h5py.File(keel.folder / "cut.h5") as cut:
        times = cut["time"][:]
        assert np.array_equal(times, 0.05 * np.arange(len(times)))
        keel.json(*RIVER, "--save-every", 0.05, "--end-time", times[-1], "--output", "whole.h5", "--force")
        with h5py.File(keel.folder / "whole.h5") as whole:
            assert all(np.array_equal(cut[name][: len(times)], whole[name][:]) for name in ("h", "hu", "hv", "step"))
    assert keel.json("shallow-water", "--restart", "cut.h5", "--end-time", times[-1])["time"] == times[-1]


def test_finished_frames_survive_a_kill_at_any_moment(keel):
    moments = random.Random(1)
    for _ in range(12):
        process = start(keel, "--save-every", 0.05)
        time.sleep(moments.uniform(0, 0.1))
        process.kill()
        process.communicate()
        expect_finished_frames_are_whole(keel)


def test_finished_frames_survive_running_out_of_space(keel):
    done = subprocess.run(
        keel.command_line(*RIVER, "--end-time", 1e6, "--save-every", 0.05, "--output", "cut.h5"),
        cwd=keel.folder,
        capture_output=True,
        text=True,
        timeout=120,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (6 << 20, 6 << 20)),
    )
    assert done.returncode == 1 and "cannot write cut.h5" in done.stderr
    expect_finished_frames_are_whole(keel)
