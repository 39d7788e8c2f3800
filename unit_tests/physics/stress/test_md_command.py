"""keel md: results, files, and runs that are stopped or killed."""

import csv
import resource
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

DATA = Path(__file__).parent / "data"
COMPONENTS = ["xx", "yy", "zz", "xy", "xz", "yz"]
MELT = ["md", "--fcc", 4, "--initial-temperature", 1.44]


def lammps_series(case):
    with open(DATA / f"{case}.series.csv") as table:
        return [{key: float(value) for key, value in row.items()} for row in csv.DictReader(table)]


def pressure(row):
    return [row["p_" + name] for name in COMPONENTS]


@pytest.mark.parametrize(
    "case, options, ranks",
    [
        ("lj_liquid", "", 1),
        ("ka_mixture", "--dt 0.004 --truncation shifted", 2),
        ("ka_mixture", "--dt 0.004 --truncation shifted --pair 2 1 1.5 0.8 2 --pair 2 2 0.5 0.88 2.2", 1),
        ("fluid_2d", "--dim 2 --truncation shifted --pair 1 1 1 1 2.5", 4),
        ("triclinic_sheared", "--truncation shifted --cutoff 2.5", 3),
    ],
)
def test_matches_lammps_and_writes_gamdpys_layout(keel, case, options, ranks):
    expected = lammps_series(case)
    sampling = ["--steps", 100, "--stress-every", 4, "--block-steps", 30, "--output", "out.h5"]
    result = keel.json("md", DATA / f"{case}.data", *options.split(), *sampling, ranks=ranks)
    assert result["pressure"] == pytest.approx(pressure(expected[100]), abs=1e-9)
    assert result["potential_energy"] == pytest.approx(expected[100]["potential_energy"], rel=1e-11)
    assert result["kinetic_energy"] == pytest.approx(expected[100]["kinetic_energy"], rel=1e-11)

    with h5py.File(keel.folder / "out.h5") as file, h5py.File(DATA / "gamdpy_run.h5") as gamdpy:
        for key, value in gamdpy["stresses"].attrs.items():
            assert file["stresses"].attrs[key] == value
        assert file["stresses/steps"][:].tolist() == list(range(0, 32, 4))
        blocks, rest = file["stresses/stress_tensor"][:], file["stresses/partial_block/stress_tensor"][:]
    dimensions = 2 if case == "fluid_2d" else 3
    assert blocks.shape == (3, 8, dimensions, dimensions)
    stress = np.concatenate([*blocks, rest])
    assert -stress[:, 1, 0] == pytest.approx([row["p_xy"] for row in expected[::4]], abs=1e-9)
    assert -stress[:, 1, 1] == pytest.approx([row["p_yy"] for row in expected[::4]], abs=1e-9)


def test_lattice_has_its_temperature_and_energy(keel):
    result = keel.json("md", "--fcc", 5, "--density", 0.8442, "--initial-temperature", 1.44, "--steps", 0)
    assert (result["atoms"], result["atom_steps_per_second"]) == (500, None)
    assert result["temperature"] == pytest.approx(1.44, rel=1e-14)
    # As LAMMPS prints it for its melt benchmark.
    assert result["potential_energy"] / 500 == pytest.approx(-6.7733681, abs=1e-7)


def test_restart_continues_the_run_and_its_samples(keel):
    options = [*MELT, "--temperature", 1, "--truncation", "force-shifted"]
    unbroken = keel.json(*options, "--steps", 80)
    keel.json(*options, "--steps", 37, "--checkpoint", "state.h5", ranks=2)
    result = keel.json("md", "--restart", "state.h5", "--checkpoint", "state.h5", "--steps", 80, "--output", "out.h5")
    assert result["pressure"] == pytest.approx(unbroken["pressure"], abs=1e-10)
    saved = keel.json("stress", "out.h5")
    assert (saved["first_step"], saved["last_step"]) == (48, 80)
    assert "already past 10" in keel.mistake("md", "--restart", "state.h5", "--steps", 10)


def test_version_1_files_still_read(keel):
    restarted = keel.json("md", "--restart", DATA / "checkpoint_v1.h5")
    assert (restarted["step"], restarted["pressure"][0]) == (20, pytest.approx(-0.7346664161900296, abs=1e-12))
    saved = keel.json("stress", DATA / "stress_v1.h5", "--first-block", -1)
    assert (saved["first_step"], saved["samples"]) == (16, 3)
    assert saved["mean_pressure"][0] == pytest.approx(-1.1014587147592234, abs=1e-15)


def start_endless_run(keel, *options):
    """Returns once the run has written its first checkpoint."""
    line = keel.command_line(*MELT, "--steps", 10**9, "--checkpoint", "state.h5", "--output", "out.h5", *options)
    run = subprocess.Popen(line, cwd=keel.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    while not (keel.folder / "state.h5").exists():
        assert run.poll() is None, run.communicate()
        time.sleep(0.005)
    return run


def checkpoint_step(keel):
    with h5py.File(keel.folder / "state.h5") as file:
        return int(file.attrs["step"])


def test_sigterm_saves_the_state_and_every_sample(keel):
    run = start_endless_run(keel, "--checkpoint-every", 50, "--stress-every", 1)
    run.send_signal(signal.SIGTERM)
    _, messages = run.communicate(timeout=60)
    step = checkpoint_step(keel)
    assert run.returncode == 0 and f"Stopped at step {step}; go on with --restart state.h5" in messages
    assert keel.json("stress", "out.h5")["samples"] == step


@pytest.mark.parametrize("delay", [0, 0.003, 0.011, 0.029, 0.047, 0.083])
def test_finished_blocks_and_checkpoints_survive_a_kill(keel, delay):
    run = start_endless_run(keel, "--checkpoint-every", 8, "--stress-every", 1, "--block-steps", 2)
    time.sleep(delay)
    run.kill()
    run.communicate()
    step = checkpoint_step(keel)
    assert keel.json("md", "--restart", "state.h5", "--steps", step + 1)["atoms"] == 256
    saved = keel.json("stress", "out.h5")
    assert saved["samples"] >= step and saved["samples"] % 2 == 0
    keel.json(*MELT, "--steps", saved["last_step"], "--stress-every", 1, "--output", "whole.h5")
    assert saved["mean_pressure"] == pytest.approx(keel.json("stress", "whole.h5")["mean_pressure"], abs=1e-9)


def run_out_of_space(keel, *options):
    done = subprocess.run(
        keel.command_line(*options),
        cwd=keel.folder,
        capture_output=True,
        text=True,
        timeout=120,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (6 << 20, 6 << 20)),
    )
    assert done.returncode == 1 and "keel: cannot write" in done.stderr, done.stderr


def test_finished_blocks_survive_running_out_of_space(keel):
    few_atoms = ["md", "--fcc", 1, "--stress-every", 1, "--block-steps", 20000]
    run_out_of_space(keel, *few_atoms, "--steps", 10**9, "--output", "cut.h5")
    keel.json(*few_atoms, "--steps", 59999, "--output", "whole.h5")
    assert keel.json("stress", "cut.h5") == keel.json("stress", "whole.h5")


def test_a_checkpoint_that_does_not_fit_leaves_the_last_one(keel):
    keel.json(*MELT, "--steps", 3, "--checkpoint", "state.h5")
    run_out_of_space(keel, "md", "--fcc", 30, "--steps", 0, "--checkpoint", "state.h5", "--force")
    assert checkpoint_step(keel) == 3 and [path.name for path in keel.folder.iterdir()] == ["state.h5"]


def test_an_atom_that_flies_off_ends_all_ranks(keel):
    assert "flew off in step" in keel.mistake(*MELT, "--dt", 0.3, ranks=2)


@pytest.mark.parametrize(
    "options, words",
    [
        ([], "needs a LAMMPS data file"),
        (["absent.data"], "cannot read absent.data"),
        ([DATA / "fluid_2d.data"], "--dim"),
        ([DATA / "lj_liquid.data", "--dim", 2], "is not 2D"),
        ([DATA / "lj_liquid.data", "--checkpoint", DATA / "lj_liquid.data", "--force"], "is the data file"),
        (["--fcc", 100000], "--fcc"),
        (["--fcc", 300, "--cutoff", 30], "--fcc: the dynamics of 108000000 atoms"),
        (["--fcc", 3, "--pair", 1, 2, 1, 1, 2.5], "--pair: the pair 1 2 is not among the types"),
        (["--fcc", 3, "--pair", 1, 1, 1, 1], "--pair"),
        (["--fcc", 3, "--pair", 1, 1, 1, 1, 1e6], "times across"),
        (["--fcc", 3, "--stress-every", 0], "--stress-every"),
        (["--restart", DATA / "stress_v1.h5"], "is not a md-checkpoint file"),
    ],
)
def test_mistakes_are_named(keel, options, words):
    assert words in keel.mistake("md", *options)
