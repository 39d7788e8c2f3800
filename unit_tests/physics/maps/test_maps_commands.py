"""keel logistic, keel mandelbrot and keel info."""

import csv
import math
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image

DATA = Path(__file__).parent / "data"
CASES = {row["name"]: row for row in csv.DictReader((DATA / "mandelbrot_cases.csv").read_text().splitlines())}


def read(path):
    with h5py.File(path) as file:
        return {name: file[name][...] for name in file} | dict(file.attrs)


def pixels(path):
    return np.asarray(Image.open(path).convert("RGB"))


@pytest.mark.parametrize("ranks", [1, 3])
def test_logistic_writes_the_reference_orbits(keel, ranks):
    table = np.loadtxt(DATA / "logistic_orbits.csv", delimiter=",", skiprows=1)
    options = ["--r", 0, 4, "--points", 1000, "--start", 0.5, "--transient", 992, "--keep", 8, "--output", "a.h5"]
    assert keel.json("logistic", *options, ranks=ranks)["diverged"] == 0
    file = read(keel.folder / "a.h5")
    assert np.array_equal(file["r"], table[:, 0])
    assert np.array_equal(file["orbit"], table[:, 1:].T)
    assert (file["keel_format"], file["transient"]) == ("sweep", 992)
    assert [path.name for path in keel.folder.iterdir()] == ["a.h5"]


@pytest.mark.parametrize(("name", "ranks"), [("overview", 2), ("boundary", 1), ("square", 1)])
def test_mandelbrot_writes_the_reference_counts(keel, name, ranks):
    case, table = CASES[name], np.genfromtxt(DATA / f"mandelbrot_{name}.csv", delimiter=",")
    cx, cy = table[0, 1:], table[1:, 0]
    grid = ["--x", cx[0], cx[-1], "--y", cy[0], cy[-1], "--size", case["nx"], case["ny"]]
    rule = ["--radius", case["radius"], "--limit", case["limit"]]
    result = keel.json("mandelbrot", *grid, *rule, "--output", "a.h5", ranks=ranks)
    assert result["sum_of_counts"] == int(case["sum_of_counts"])
    assert result["points_at_limit"] == int(case["points_at_limit_minus_1"])
    file = read(keel.folder / "a.h5")
    assert np.array_equal(file["cx"], cx)
    assert np.array_equal(file["cy"], cy)
    assert np.array_equal(file["count"], table[1:, 1:])
    assert file["count"].dtype == np.int32


def test_a_sweep_of_several_pieces_does_not_depend_on_the_ranks(keel):
    for ranks in (1, 2):
        files = ["--output", f"{ranks}.h5", "--picture", f"{ranks}.png"]
        keel.json("logistic", "--r", 3, 4, "--points", 70001, "--keep", 64, "--lyapunov", 50, *files, ranks=ranks)
    one, two = read(keel.folder / "1.h5"), read(keel.folder / "2.h5")
    r, orbit = one["r"], one["orbit"]
    assert np.array_equal(orbit[1:], (r * orbit[:-1]) * (1 - orbit[:-1]))
    assert np.array_equal(orbit, two["orbit"])
    assert np.array_equal(one["lyapunov"], two["lyapunov"])
    assert np.array_equal(pixels(keel.folder / "1.png"), pixels(keel.folder / "2.png"))


def test_the_default_start_gives_ln_two_with_more_ranks_than_points(keel):
    options = ["--r", 3.2, 4, "--points", 2, "--transient", 0, "--lyapunov", "1e6", "--output", "a.h5"]
    assert keel.json("logistic", *options, ranks=3)["chaotic"] == 1
    assert read(keel.folder / "a.h5")["lyapunov"][1] == pytest.approx(math.log(2), abs=1e-6)


def test_an_option_is_rounded_once(keel):
    # Just above half-way between two doubles, and on it as a long double.
    text = "0.5000000000000000555111512312578270211816"
    assert keel.json("logistic", "--points", 1, "--start", text)["start"] == float(text) > 0.5


def test_the_diagram_shows_one_branch_and_then_two(keel):
    keel.json("logistic", "--r", 2.6, 3.4, "--points", 1200, "--picture", "a.png")
    is_orbit = (pixels(keel.folder / "a.png") == (8, 32, 80)).all(axis=2)
    branches = is_orbit.sum(axis=0)[is_orbit.any(axis=0)]
    assert (len(branches), branches[100], branches[-100]) == (1200, 1, 2)


def test_the_picture_has_y_upwards_and_the_set_in_black(keel):
    options = ["--y", 0, 1.2, "--size", 600, 301, "--output", "a.h5", "--picture", "a.png"]
    keel.json("mandelbrot", *options, ranks=2)
    in_set = read(keel.folder / "a.h5")["count"] == 255
    is_black = (pixels(keel.folder / "a.png") == 0).all(axis=2)
    assert np.array_equal(np.trim_zeros(is_black.sum(axis=1)), np.trim_zeros(in_set.sum(axis=1))[::-1])
    assert np.array_equal(np.trim_zeros(is_black.sum(axis=0)), np.trim_zeros(in_set.sum(axis=0)))


def test_the_julia_set_of_zero_is_the_unit_disc(keel):
    (keel.folder / "a.toml").write_text("julia = [0, 0]\nsize = [40, 30]\n")
    keel.json("mandelbrot", "--config", "a.toml", "--output", "a.h5")
    file = read(keel.folder / "a.h5")
    assert np.array_equal(file["count"] == 255, np.hypot(file["cx"], file["cy"][:, None]) < 1)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("logistic --r 4 3", "--r: MIN is 4"),
        ("logistic --r 0 nan", "--r: nan"),
        ("logistic --points 0", "--points: 0"),
        ("logistic --transient 1.5", "--transient: 1.5"),
        ("logistic --points 1e15", "needs 7.11 PiB of host memory, but"),
        ("logistic --keep 1e15", "--keep: one orbit needs 7.11 PiB of"),
        ("mandelbrot --size 5", "--size"),
        ("mandelbrot --radius 0", "--radius: 0"),
        ("mandelbrot --limit 3e9", "--limit: 3e9"),
        ("mandelbrot --x -1e308 1e308", "--x: the range is too wide"),
        ("mandelbrot --size 1e7 1e7", "needs 363.8 TiB of disk space, but"),
    ],
)
def test_a_mistake_is_named_and_loses_nothing(keel, arguments, words):
    (keel.folder / "a.h5").write_text("earlier results")
    assert words in keel.mistake(*arguments.split(), "--output", "a.h5", "--force")
    assert [path.read_text() for path in keel.folder.iterdir()] == ["earlier results"]


def test_info_maps_each_rank_to_a_device(keel):
    info = keel.json("info", ranks=2)
    assert (info["ranks"], [device["rank"] for device in info["devices"]]) == (2, [0, 1])
    assert isinstance(info["cuda_aware_mpi"], bool)
    for device in info["devices"]:
        assert (device["compute_capability"] is not None) == (info["backend"] == "Cuda")
        assert 0 < device["free_bytes"] <= device["total_bytes"]
        assert device["doubles_that_fit"] == device["free_bytes"] // 8
    table = keel.run("info").stdout
    assert info["kokkos_version"] in table
    assert info["devices"][0]["name"] in table
