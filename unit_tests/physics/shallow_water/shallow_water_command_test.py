"""keel shallow-water: results, files and pictures."""

import h5py
import numpy as np
import pytest
from PIL import Image

BEACH = ("shallow-water", "--cells", 37, 23, "--extent", 74, 23, "--bed", "x/37+0.1*sin(y)", "--level", "1+0.5*(x<10)")


def fields(path):
    with h5py.File(path) as file:
        return {name: file[name][:] for name in ("h", "hu", "hv", "time", "x", "y", "bed")}


def test_a_grid_that_threads_share_has_its_expressions_in_every_cell(keel):
    grid = ("shallow-water", "--cells", 307, 211, "--depth", 1, "--end-time", 0.01)
    keel.json(*grid, "--bed", "x / 1024 + y / 4096", "--output", "a.h5")
    data = fields(keel.folder / "a.h5")
    assert np.array_equal(data["bed"], data["x"] / 1024 + data["y"][:, None] / 4096)
    for row in (50, 200):
        assert f"at x = 0.5, y = {row}.5" in keel.mistake(*grid, "--bed", f"sqrt({row} - y)")


@pytest.mark.parametrize("precision, dtype", [("double", "f8"), ("single", "f4")])
def test_the_file_and_the_summary_agree(keel, precision, dtype):
    result = keel.json(*BEACH, "--end-time", 0.9, "--save-every", 0.3, "--precision", precision, "--output", "a.h5")
    data = fields(keel.folder / "a.h5")
    assert data["time"].tolist() == [0, 0.3, 0.6, 0.9]
    assert (data["h"].shape, data["h"].dtype) == ((4, 23, 37), dtype)
    assert np.array_equal(data["x"], 2 * np.arange(37) + 1)
    assert np.allclose(data["bed"], data["x"] / 37 + 0.1 * np.sin(data["y"])[:, None], rtol=0, atol=1e-15)
    h, hu, hv = (data[name][-1].astype(float) for name in ("h", "hu", "hv"))
    assert (result["time"], result["min_depth"]) == (0.9, 0)
    assert result["volume"] == pytest.approx(2 * h.sum(), rel=1e-14)
    assert result["volume"] == pytest.approx(result["initial_volume"], rel=4 * np.finfo(dtype).eps)
    assert result["max_speed"] == pytest.approx((np.hypot(hu, hv) / np.maximum(h, 1e-6)).max(), rel=1e-6)


def test_a_periodic_current_is_carried_along(keel):
    current = ("--depth", 2, "--velocity-x", 0.5, "--velocity-y", -0.25, "--boundary", "periodic")
    keel.json("shallow-water", "--cells", 8, 5, *current, "--end-time", 3, "--output", "a.h5")
    data = fields(keel.folder / "a.h5")
    assert [np.unique(data[name]).tolist() for name in ("h", "hu", "hv")] == [[2], [1], [-0.5]]


def test_real_terrain_floods_alike_on_one_to_four_ranks(keel, external_file):
    terrain = external_file("shallow_water/srtm_front_range.asc")
    flood = ("shallow-water", "--terrain", terrain, "--level", "x<7000?2750:0", "--end-time", 20, "--manning", 0.04)
    for ranks in (1, 2, 3, 4):
        result = keel.json(*flood, "--output", f"{ranks}.h5", "--picture", f"{ranks}.png", ranks=ranks)
        assert result["volume"] == pytest.approx(result["initial_volume"], rel=1e-14)
        data, alone = fields(keel.folder / f"{ranks}.h5"), fields(keel.folder / "1.h5")
        assert all(data[name].tobytes() == alone[name].tobytes() for name in data)
        assert (keel.folder / f"{ranks}.png").read_bytes() == (keel.folder / "1.png").read_bytes()
    assert (data["bed"].sum(), data["bed"][-1, 0]) == (88027030, 2569)
    assert [np.diff(data[axis])[0] for axis in "xy"] == pytest.approx([70.9, 92.5], rel=2e-3)
    assert data["h"][-1][:, data["x"] > 7300].max() > 10


def test_a_mountain_lake_stays_at_rest_in_single_precision(keel, external_file):
    terrain = external_file("shallow_water/srtm_front_range.asc")
    result = keel.json(
        "shallow-water", "--terrain", terrain, "--level", 2600.3, "--end-time", 60, "--precision", "single"
    )
    assert result["max_speed"] < 1e-3


def test_the_picture_has_north_up(keel):
    keel.json(
        "shallow-water", "--cells", 40, 40, "--bed", "40-x-y/2", "--level", 0, "--end-time", 0, "--picture", "a.png"
    )
    pixels = np.asarray(Image.open(keel.folder / "a.png"), dtype=int)
    rows, columns = np.nonzero(pixels[..., 2] > pixels[..., 0] + 60)
    assert rows.mean() < 0.45 * pixels.shape[0] and columns.mean() > 0.7 * pixels.shape[1]
    keel.json("shallow-water", "--cells", 40, 1, "--depth", "1+(x<20)", "--end-time", 1, "--picture", "line.png")
    assert Image.open(keel.folder / "line.png").size[0] > 500


@pytest.mark.parametrize("precision", ["double", "single"])
def test_vtk_reads_every_frame(keel, precision):
    xdmf = pytest.importorskip("vtkmodules.vtkIOXdmf2")
    keel.json(*BEACH, "--end-time", 1, "--save-every", 0.5, "--precision", precision, "--output", "a <&> b.h5", ranks=2)
    data = fields(keel.folder / "a <&> b.h5")
    reader = xdmf.vtkXdmfReader()
    reader.SetFileName(str(keel.folder / "a <&> b.xmf"))
    for frame, time in enumerate(data["time"]):
        reader.UpdateTimeStep(time)
        grid = reader.GetOutputDataObject(0)
        assert (grid.GetDimensions(), grid.GetBounds()[:4]) == ((37, 23, 1), (1, 73, 0.5, 22.5))
        for name, expected in (("h", data["h"][frame]), ("hv", data["hv"][frame]), ("bed", data["bed"])):
            assert np.array_equal(np.asarray(memoryview(grid.GetPointData().GetArray(name))), expected.ravel())


@pytest.mark.parametrize(
    "options, words",
    [
        ("--depth 1 --end-time 1", "--terrain"),
        ("--cells 9 9 --end-time 1", "--depth or --level"),
        ("--cells 9 9 --depth 1", "--end-time"),
        ("--cells 9 0 --depth 1 --end-time 1", "--cells"),
        ("--cells 9 9 --depth 1 --end-time nan", "--end-time"),
        ("--cells 9 9 --depth 1 --level 1 --end-time 1", "--level"),
        ("--cells 9 9 --depth 1 --end-time 1 --scheme roe", "--scheme"),
        ("--cells 9 9 --depth 1 --end-time 1 --cfl 0.9", "--cfl"),
        ("--cells 9 9 --depth 1 --end-time 1 --west periodic", "--east"),
        ("--cells 9 9 --depth 1 --end-time 1 --north inflow=-1", "--north"),
        ("--cells 9 9 --depth 1 --end-time 1 --rank-grid 2 1", "--rank-grid"),
        ("--cells 9 9 --extent 1e-300 1 --depth 1 --end-time 1", "--extent"),
        ("--cells 3000000 3000000 --depth 1 --end-time 1", "memory"),
        ("--cells 99999999999 99999999999 --depth 1 --end-time 1", "--cells"),
    ],
)
def test_mistakes_name_their_option(keel, options, words):
    assert words in keel.mistake("shallow-water", *options.split())


def test_a_mistake_on_one_rank_ends_all_with_one_message(keel):
    assert "narrower" in keel.mistake("shallow-water", "--cells", 3, 3, "--depth", 1, "--end-time", 1, ranks=4)
    assert "column 8, row 8" in keel.mistake(
        "shallow-water", "--cells", 9, 9, "--depth", "16.5-x-y", "--end-time", 1, ranks=4
    )
