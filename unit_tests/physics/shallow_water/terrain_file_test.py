"""ESRI ASCII files as people save them."""

import h5py
import numpy as np
import pytest

HEADER = "ncols 3\nnrows 2\nxllcorner 500000\nyllcorner 4400000\ncellsize 10\nNODATA_value -9999\n"
CLEAN = HEADER + "1 2 3\n4.5 -9999 6\n"
RUN = ("shallow-water", "--terrain", "t.asc", "--level", 5, "--end-time", 1)


def read(keel, text, *options):
    (keel.folder / "t.asc").write_bytes(text.encode())
    result = keel.json(*RUN, "--output", "t.h5", "--force", *options)
    with h5py.File(keel.folder / "t.h5") as file:
        return result, file["bed"][:], file["x"][:], file["y"][:]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.upper().replace(" ", "\t").rstrip(),
        "# survey\n\n" + CLEAN.replace("\n", "  # note\n\n"),
        CLEAN.replace("xllcorner 500000", "xllcenter 500005").replace("yllcorner 4400000", "yllcenter 4.400005e6"),
        CLEAN.replace("cellsize 10", "dx 10\ndy +10.0").replace("ncols 3\nnrows 2", "nrows 2\nncols 3.0"),
        CLEAN.replace("NODATA_value -9999\n", ""),
        CLEAN.replace("-9999", "nan"),
        CLEAN.replace("value -9999", "value -3.4028234663852886e+38").replace("-9999", "-3.402823e+38"),
        HEADER + "1 2\n3 4.5\n-9999 6",
        HEADER + "1 2 3 4.5 -9999 6",
    ],
)
def test_spellings_of_one_grid(keel, text):
    result, bed, x, y = read(keel, text)
    assert np.array_equal(bed, [[4.5, np.nan, 6], [1, 2, 3]], equal_nan=True)
    assert (x.tolist(), y.tolist()) == ([500005, 500015, 500025], [4400005, 4400015])
    assert (result["volume"], result["max_speed"]) == (950, 0)


@pytest.mark.parametrize(
    "text, words",
    [
        (CLEAN[:-3], "t.asc:8: the file ends after 5 of 6"),
        (CLEAN + "7", "t.asc:9"),
        (CLEAN.replace("4.5", "4,5"), "t.asc:8: expected a number"),
        (CLEAN.replace("4.5 ", "4.5\n"), "t.asc:8: this row has fewer"),
        (CLEAN.replace("4.5", "1e38"), "NODATA_value"),
        (CLEAN.replace("cellsize 10\n", ""), "no cellsize"),
        (CLEAN.replace("cellsize 10", "cellsize 0"), "t.asc:5: cellsize is not positive"),
        (CLEAN.replace("cellsize", "cellwidth"), 't.asc:5: "cellwidth"'),
        (CLEAN.replace("nrows 2", "nrows 2\nNROWS 2"), "twice"),
        (CLEAN.replace("nrows 2", "nrows 1e18"), "promises"),
        (HEADER + "-9999 " * 6, "every height"),
        ("", "empty"),
    ],
)
def test_broken_files_name_the_cause(keel, text, words):
    (keel.folder / "t.asc").write_text(text)
    assert words in keel.mistake(*RUN)


def placed(west, south, size):
    return CLEAN.replace("500000", str(west)).replace("4400000", str(south)).replace("cellsize 10", f"cellsize {size}")


def cell_size(keel, text, *options):
    return [np.diff(centres)[0] for centres in read(keel, text, *options, "--gravity", 1e-3)[2:]]


def test_units_follow_from_the_header_a_projection_or_the_option(keel):
    # At 60 degrees north a degree is 55,800 m east-west and 111,412 m north-south.
    assert cell_size(keel, placed(10, 59.999, 0.001)) == pytest.approx([55.800, 111.412], rel=1e-5)
    assert cell_size(keel, placed(0, 0, 1)) == [1, 1]
    assert cell_size(keel, placed(0, 0, 0.25)) == [0.25, 0.25]
    ambiguous = placed(10, 59.75, 0.25)
    (keel.folder / "t.asc").write_text(ambiguous)
    assert "--terrain-units" in keel.mistake(*RUN)
    assert cell_size(keel, ambiguous, "--terrain-units", "metres") == [0.25, 0.25]
    (keel.folder / "t.prj").write_text('GEOGCS["GCS_WGS_1984",UNIT["Degree",0.017453292519943295]]')
    assert cell_size(keel, ambiguous) == pytest.approx([55800 / 4, 111412 / 4], rel=1e-5)
    (keel.folder / "t.prj").write_text('PROJCS["Colorado North",GEOGCS["NAD83"],UNIT["Foot_US",0.3048006096012192]]')
    assert "feet" in keel.mistake(*RUN)
