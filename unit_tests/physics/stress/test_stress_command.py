"""keel stress on gamdpy's files, LAMMPS dumps and Keel's own runs."""

import shutil

import h5py
import numpy as np
import pytest
from test_md_command import DATA, MELT, lammps_series, pressure


def six(tensor):
    tensor = (tensor + tensor.T) / 2
    return [tensor[a, b] for a, b in [(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)]]


def test_reads_gamdpys_blocks_with_true_times(keel):
    selection = ["--first-block", 1, "--last-block", -1, "--subsample", 3]
    result = keel.json("stress", DATA / "gamdpy_run.h5", *selection, "--output", "out.h5", ranks=2)
    with h5py.File(DATA / "gamdpy_run.h5") as file, h5py.File(keel.folder / "out.h5") as out:
        rows = file["stresses/stress_tensor"][1:3].astype(float).reshape(-1, 3, 3)[::3]
        kinetic_energy = file["scalars/scalars"][1:3, :, 2].astype(float).mean()
        assert out["time"][:] == pytest.approx(0.005 * np.arange(64, 192, 12))
    assert (result["samples"], result["viscosity"]) == (11, None)
    assert result["mean_pressure"] == pytest.approx(six(-rows.mean(0)), abs=1e-13)
    assert result["temperature"] == pytest.approx(2 * kinetic_energy / (3 * 863))


def test_blocks_that_gamdpy_never_wrote_are_not_data(keel):
    with h5py.File(shutil.copyfile(DATA / "gamdpy_run.h5", keel.folder / "cut.h5"), "r+") as file:
        file["stresses/stress_tensor"][2:] = 0
        file.move("stresses", "stress_saver")  # as in gamdpy 0.8.1
    assert keel.json("stress", "cut.h5") == keel.json("stress", DATA / "gamdpy_run.h5", "--last-block", 2)


def test_sums_a_lammps_dump(keel):
    rows = lammps_series("ka_mixture")
    result = keel.json("stress", DATA / "ka_mixture.dump", "--masses", 1, 0.6, "--picture", "p.png")
    assert result["samples"] == 2
    assert result["mean_pressure"] == pytest.approx(np.mean([pressure(rows[0]), pressure(rows[25])], 0), abs=1e-11)
    assert result["temperature"] == pytest.approx((rows[0]["kinetic_energy"] + rows[25]["kinetic_energy"]) / 2997)


def test_viscosity_is_the_green_kubo_integral(keel):
    keel.json(
        *MELT, "--steps", 1999, "--stress-every", 2, "--block-steps", 400, "--output", "run.h5", "--picture", "md.png"
    )
    options = ["--first-block", 1, "--viscosity", "--integration-time", 0.15, "--picture", "eta.png"]
    result = keel.json("stress", "run.h5", *options)
    with h5py.File(keel.folder / "run.h5") as file:
        stress = file["stresses/stress_tensor"][1:].reshape(-1, 3, 3)
        scale = file["stresses/volume"][0, 0] / file["stresses/temperature"][1:].mean()
    shear = stress - np.eye(3) * np.trace(stress, axis1=1, axis2=2)[:, None, None] / 3
    products = [(shear[: 800 - lag] * shear[lag:]).sum((1, 2)) / 10 for lag in range(16)]
    blocks = np.array([[row[40 * block : 40 * block + 40].mean() for row in products] for block in range(20)])
    integrals = scale * 0.01 * (blocks[:, 1:] + blocks[:, :-1]).sum(1) / 2
    assert result["viscosity"] == pytest.approx(integrals.mean(), rel=1e-12)
    assert result["viscosity_error"] == pytest.approx(integrals.std(ddof=1) / np.sqrt(20), rel=1e-10)
    assert (keel.folder / "eta.png").read_bytes().startswith(b"\x89PNG")


def test_a_logarithmic_series_gives_no_viscosity(keel):
    assert (
        keel.json(*MELT, "--steps", 64, "--stress-log", 2, "--block-steps", 16, "--output", "log.h5")["samples"] == 21
    )
    assert "evenly spaced" in keel.mistake("stress", "log.h5", "--viscosity")


@pytest.mark.parametrize(
    "options, words",
    [
        (["absent.h5"], "cannot read absent.h5"),
        ([DATA / "lj_liquid.data"], "neither HDF5 nor a LAMMPS text dump"),
        ([DATA / "ka_mixture.dump", "--viscosity"], "--dt"),
        ([DATA / "ka_mixture.dump", "--viscosity", "--dt", 0.004], "--temperature"),
        ([DATA / "gamdpy_run.h5", "--first-block", 4], "has 4 blocks"),
        ([DATA / "checkpoint_v1.h5"], "is not a stress file"),
    ],
)
def test_mistakes_are_named(keel, options, words):
    assert words in keel.mistake("stress", *options)
