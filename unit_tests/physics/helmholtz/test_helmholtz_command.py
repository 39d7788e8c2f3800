"""keel helmholtz, as a user runs it."""

import csv
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image

DATA = Path(__file__).parent / "data"
VARYING = "10 / (0.05 + 2 * (x^2 + y^2 + z^2))"


def ball(x, y, z, radius):
    return ["--refine-where", f"(x - {x})^2 + (y - {y})^2 + (z - {z})^2 < {radius}^2"]


@pytest.mark.parametrize(
    ("case", "options", "ranks"),
    [
        ("cube_ball", ["--refine", 2, *ball(0, 0, 0, 0.6), *ball(0, 0, 0, 0.3)], 1),
        ("square_uniform", ["--dim", 2, "--cells", 4, 4, "--refine", 1, "--preconditioner", "jacobi"], 1),
        ("ball_local", ["--mesh", DATA / "meshes/ball_v41_binary.msh", *ball(0.3, 0.2, 0.1, 0.5)], 3),
    ],
)
def test_matches_the_reference(keel, case, options, ranks):
    with open(DATA / "values.csv") as file:
        row = next(r for r in csv.DictReader(file) if (r["case"], r["p"], r["coefficient"]) == (case, "2", "varying"))
    result = keel.json("helmholtz", "--degree", 2, "--coefficient", VARYING, *options, ranks=ranks)
    assert (result["cells"], result["dofs"]) == (int(row["cells"]), int(row["dofs"]))
    assert result["solution_l2"] == pytest.approx(float(row["solution_l2"]), rel=1e-10)


@pytest.mark.parametrize(("dim", "refine", "ranks"), [(2, 7, 1), (3, 2, 3)])
def test_the_files_hold_an_exact_solution(keel, dim, refine, ranks):
    exact = "1 + x*y + x^2 - z"
    problem = ["--coefficient", "2 + x", "--source", f"-2 + (2 + x) * ({exact})", "--boundary-value", exact]
    mesh = ["--dim", dim, "--degree", 2, "--refine", refine, *ball(0, 0, 0.5, 0.6)]
    keel.json("helmholtz", *problem, *mesh, "--output", "a&<b>.h5", "--picture", "u.png", ranks=ranks)
    with h5py.File(keel.folder / "a&<b>.h5") as file:
        (x, y, z), values = file["points"][:].T, file["solution"][:]
        assert file.attrs["cells"] * 3**dim == len(values)
    np.testing.assert_allclose(values, 1 + x * y + x**2 - z, atol=1e-9)
    assert len(Image.open(keel.folder / "u.png").getcolors(1 << 24)) > 200

    xdmf = pytest.importorskip("vtkmodules.vtkIOXdmf2")
    from vtkmodules.vtkFiltersParallel import vtkIntegrateAttributes

    reader, integrals = xdmf.vtkXdmfReader(), vtkIntegrateAttributes()
    reader.SetFileName(str(keel.folder / "a&<b>.xdmf"))
    integrals.SetInputConnection(reader.GetOutputPort())
    integrals.Update()
    summed = integrals.GetOutput()
    assert summed.GetCellData().GetArray("Area" if dim == 2 else "Volume").GetValue(0) == pytest.approx(1)
    expected = 1 + 1 / 4 + 1 / 3 - (dim - 2) / 2
    assert summed.GetPointData().GetArray("solution").GetValue(0) == pytest.approx(expected, rel=0.01)


def test_the_file_keeps_its_first_format(keel):
    keel.json("helmholtz", "--cells", 2, 1, "--degree", 2, "--boundary-value", "x", "--output", "u.h5")
    with h5py.File(keel.folder / "u.h5") as new, h5py.File(DATA / "format_1.h5") as old:
        assert set(new.attrs) >= set(old.attrs)
        for key in ("keel_format", "keel_format_version", "dim", "degree", "cells"):
            assert new.attrs[key] == old.attrs[key]
        for name, dataset in old.items():
            assert new[name].dtype == dataset.dtype
            np.testing.assert_allclose(new[name], dataset, atol=1e-12)


def test_groups_select_the_boundary(keel):
    mesh = ["--mesh", DATA / "meshes/cylinder_v41_ascii.msh", "--degree", 2, "--coefficient", 0]
    keel.json("helmholtz", *mesh, "--dirichlet", "bottom", "--dirichlet", 2, "--output", "u.h5")
    with h5py.File(keel.folder / "u.h5") as file:
        z = file["points"][:, 2]
        np.testing.assert_allclose(file["solution"][:], z * (z.max() - z) / 2, atol=1e-9)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--refine", 30], "--refine 30"),
        (["--degree", 9], "--degree"),
        (["--coefficient", "1/(x-x)"], "--coefficient is inf"),
        (["--coefficient", -500, "--refine", 1], "--coefficient -500: the operator is not positive definite"),
        (["--coefficient", 0, "--dirichlet", "none"], "no boundary is fixed"),
        (["--mesh", DATA / "meshes/disc_v22_ascii.msh", "--dim", 3], "has dimension 2"),
        (["--mesh", DATA / "cases.csv"], "cases.csv:1: expected $MeshFormat"),
        (["--dirichlet", "lid"], '--dirichlet: the mesh has no boundary group "lid"'),
    ],
)
def test_mistakes(keel, options, words):
    assert words in keel.mistake("helmholtz", *options)


def test_a_mistake_on_one_rank_ends_all(keel):
    assert "--source is" in keel.mistake("helmholtz", "--refine", 2, "--source", "sqrt(0.9 - z)", ranks=2)


def test_not_converging_is_an_error(keel):
    done = keel.run("helmholtz", "--refine", 2, "--max-iterations", 2, "--output", "u.h5")
    assert done.returncode != 0 and "in 2 iterations" in done.stderr
    assert not (keel.folder / "u.h5").exists()


def test_the_side_file_is_not_replaced_unasked(keel):
    (keel.folder / "u.xdmf").write_text("mine")
    assert "u.xdmf exists" in keel.mistake("helmholtz", "--output", "u.h5")
    assert (keel.folder / "u.xdmf").read_text() == "mine"
