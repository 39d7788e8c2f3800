"""keel stats on files as h5py and netCDF write them."""

import csv
import math
import os
import subprocess
from fractions import Fraction
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
from PIL import Image


def write(keel, name="a.h5", **datasets):
    with h5py.File(keel.folder / name, "w") as file:
        for path, data in datasets.items():
            file[path] = data
    return name


def expect_statistics(row, values):
    """Sums must be the exact ones, rounded once."""
    values = np.asarray(values, dtype=np.float64).ravel()
    exact = [Fraction(value) for value in values]
    mean = sum(exact) / len(exact)
    assert (row["count"], row["sum"]) == (values.size, math.fsum(values))
    assert row["mean"] == pytest.approx(float(mean), rel=3e-16, abs=0)
    assert row["variance"] == pytest.approx(float(sum((x - mean) ** 2 for x in exact) / len(exact)), rel=3e-16, abs=0)
    sizes = np.abs(values)
    assert [row[key] for key in ("min", "max", "abs_min", "abs_max")] == [
        values.min(),
        values.max(),
        sizes.min(),
        sizes.max(),
    ]


def test_every_numeric_type_in_either_byte_order(keel):
    random = np.random.default_rng(1)
    data = {}
    for order, name in (("<", "little"), (">", "big")):
        for kind in ("i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"):
            limits = np.iinfo(kind)
            data[f"/{name}/{kind}"] = random.integers(limits.min, limits.max, 50, kind, True).astype(order + kind)
        for kind in ("f2", "f4", "f8"):
            data[f"/{name}/{kind}"] = random.normal(3, 100, (5, 7)).astype(order + kind)
    data |= {
        "/long_double": np.arange(5, dtype=np.longdouble),
        "/scalar": np.float32(2.5),
        "/rank_9": np.ones((2,) * 9),
    }
    others = {"text": "words", "complex": np.ones(3, complex), "table": np.zeros(2, "i4,f8")}
    rows = keel.json("stats", write(keel, **data, **others))
    assert sorted(row["dataset"] for row in rows) == sorted(data)
    for row in rows:
        expect_statistics(row, data[row["dataset"]])


def test_chunks_compression_and_ranks_change_no_bit(keel):
    field = np.random.default_rng(2).lognormal(0, 8, (3, 61, 67, 71))
    with h5py.File(keel.folder / "a.h5", "w") as file:
        file["plain"] = field
        file.create_dataset("one_chunk", data=field, chunks=field.shape, compression="gzip", compression_opts=1)
        file.create_dataset("small_chunks", data=field, chunks=(2, 7, 5, 9), shuffle=True, fletcher32=True)
    options = "stats", "a.h5", "--outer-axes", 1, "--ghost", "1,2,3", "--histogram", 5, "--log-bins"
    rows = keel.json(*options)
    assert keel.json(*options, ranks=3) == rows
    for row in rows:
        assert row | {"dataset": ""} == rows[row["index"][0]] | {"dataset": ""}
        inside = field[row["index"][0], 1:-1, 2:-2, 3:-3]
        assert row["sum"] == math.fsum(inside.ravel()) and row["variance"] == pytest.approx(inside.var(), rel=1e-13)
        assert row["histogram"]["counts"] == np.histogram(inside, row["histogram"]["edges"])[0].tolist()


def test_outer_axes_give_one_result_for_each_index(keel):
    field = np.random.default_rng(3).normal(1e9, 1e-3, (2, 3, 8, 9))
    rows = keel.json("stats", write(keel, u=field), "--outer-axes", 2, "--ghost", 2, ranks=2)
    assert [tuple(row["index"]) for row in rows] == list(np.ndindex(2, 3))
    for row in rows:
        expect_statistics(row, field[(*row["index"], slice(2, -2), slice(2, -2))])


def test_nist_sets(keel, external_file):
    with open(external_file("statistics/exact_float64.csv")) as table:
        exact = {next(iter(row.values())): row for row in csv.DictReader(table)}
    data = {name: np.loadtxt(external_file(f"statistics/nist/{name}.txt")) for name in exact}
    rows = keel.json("stats", write(keel, **data), ranks=2)
    assert len(rows) == 9
    for row in rows:
        expected = exact[row["dataset"][1:]]
        assert row["mean"] == pytest.approx(float(expected["mean"]), rel=1e-15)
        assert row["variance"] == pytest.approx(float(expected["population_variance"]), rel=1e-15)


def test_non_finite_and_empty_datasets(keel):
    name = write(keel, empty=np.zeros((0, 4)), infinite=[np.inf, np.inf], mixed=[1, np.nan, 3, -np.inf])
    empty, infinite, mixed = keel.json("stats", name, ranks=2)
    assert (empty["count"], empty["sum"], empty["mean"], empty["min"]) == (0, 0, None, None)
    assert (infinite["inf_count"], infinite["mean"]) == (2, None)
    assert (mixed["count"], mixed["nan_count"], mixed["inf_count"], mixed["mean"]) == (4, 1, 1, None)
    _, infinite, mixed = keel.json("stats", name, "--skip-nonfinite")
    assert (infinite["count"], infinite["mean"], mixed["nan_count"]) == (0, None, 1)
    expect_statistics(mixed, [1, 3])


def test_netcdf_values_are_those_that_its_library_gives(keel):
    random = np.random.default_rng(4)
    holes = random.random((6, 11)) < 0.3
    with netCDF4.Dataset(keel.folder / "a.nc", "w") as file:
        file.createDimension("time", None)
        file.createDimension("x", 11)
        packed = file.createVariable("packed", "i2", ("time", "x"), fill_value=-32767, zlib=True)
        packed.scale_factor, packed.add_offset = 0.01, 273.15
        packed[:] = np.ma.array(random.normal(280, 9, holes.shape), mask=holes)
        file.createVariable("half_written", "f4", ("time", "x"))[:3] = random.random((3, 11))
        file.createVariable("nan_filled", "f8", ("time", "x"), fill_value=np.nan)[:] = np.where(holes, np.nan, 2.0)
        unsigned = file.createGroup("group").createVariable("unsigned", "i1", ("x",))
        unsigned._Unsigned = "true"
        unsigned[:] = np.arange(150, 161, dtype="u1")
    rows = keel.json("stats", "a.nc")
    assert len(rows) == 4
    with netCDF4.Dataset(keel.folder / "a.nc") as file:
        for row in rows:
            expect_statistics(row, file[row["dataset"]][:].compressed())
            assert row["nan_count"] == 0
        file.set_auto_maskandscale(False)
        (raw,) = keel.json("stats", "a.nc", "--dataset", "packed", "--raw")
        expect_statistics(raw, file["packed"][:])


def test_file_picture_and_table(keel):
    name = write(keel, **{'a "b" <c>': np.arange(12.0).reshape(2, 6)})
    options = "--outer-axes", 1, "--histogram", 2, "--range", 2, 8
    rows = keel.json("stats", name, *options, "--output", "out.h5", "--picture", "out.png", ranks=2)
    assert [row["histogram"] for row in rows] == [
        {"edges": [2, 5, 8], "counts": [3, 1], "below": 2, "above": 0},
        {"edges": [2, 5, 8], "counts": [0, 3], "below": 0, "above": 3},
    ]
    assert Image.open(keel.folder / "out.png").width > 500
    assert "8.5" in keel.run("stats", name, *options).stdout
    for path in (keel.folder / "out.h5", Path(__file__).parent / "data/format_1.h5"):
        with h5py.File(path) as file:
            assert file['a "b" <c>/mean'][:].tolist() == [2.5, 8.5]
            assert file['a "b" <c>/histogram/counts'][:].tolist() == [[3, 1], [0, 3]]


def test_a_dataset_of_gigabytes_streams_through(keel):
    with h5py.File(keel.folder / "a.h5", "w") as file:
        file.create_dataset("u", (256, 1024, 1024), "f8", chunks=(1, 512, 512), fillvalue=1)[3, 4, 5] = 2
    process = subprocess.Popen(keel.command_line("stats", "a.h5"), cwd=keel.folder, stdout=subprocess.PIPE, text=True)
    table = process.stdout.read()
    assert os.wait4(process.pid, 0)[2].ru_maxrss < 1e6, "in kB"
    assert str(2**28) in table


def test_mistakes_are_named(keel):
    name = write(keel, u=np.ones((4, 5)), text="words")
    assert "/u" in keel.mistake("stats", name, "--dataset", "v", ranks=2)
    assert "neither integers" in keel.mistake("stats", name, "--dataset", "text")
    assert "--ghost" in keel.mistake("stats", name, "--ghost", 3)
    assert "--outer-axes" in keel.mistake("stats", name, "--outer-axes", 3)
    assert "--range" in keel.mistake("stats", name, "--histogram", 3, "--range", 2, 1)
    (keel.folder / "cut.h5").write_bytes((keel.folder / name).read_bytes()[:1500])
    assert "truncated" in keel.mistake("stats", "cut.h5")
    netCDF4.Dataset(keel.folder / "classic.nc", "w", format="NETCDF3_CLASSIC").close()
    assert "nccopy" in keel.mistake("stats", "classic.nc")
    with h5py.File(keel.folder / "huge.h5", "w") as file:
        file.create_dataset("u", (10**6, 10**6, 10**6), "f8", chunks=(1, 1, 10))
    assert "1e+18 values" in keel.mistake("stats", "huge.h5")
