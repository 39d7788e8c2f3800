"""Applications outside the source tree that embed Keel in each way, with none of Keel's own compiler flags."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import h5py
import pytest
from PIL import Image

SOURCES = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("KEEL_BUILD", SOURCES / "build"))
CMAKE = Path(os.environ.get("KEEL_CMAKE", shutil.which("cmake")))
NO_MPI, NO_HDF5 = "-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON", "-DCMAKE_DISABLE_FIND_PACKAGE_HDF5=ON"


def run(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def configuration(folder, how, example, parts, *options):
    shutil.copy(Path(__file__).parent / "consumer/CMakeLists.txt", folder)
    shutil.copy(SOURCES / f"examples/{example}.cpp", folder)
    choices = [f"-DHOW={how}", f"-DEXAMPLE={example}", f"-DPARTS={parts}", *options]
    unity = ["-DCMAKE_UNITY_BUILD=ON", "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    return [CMAKE, "-S", folder, "-B", folder / "build", *unity, *choices]


def build_and_run(folder, *choices):
    """The example checks its own result. Returns its compiler flags."""
    run(*configuration(folder, *choices))
    run(CMAKE, "--build", folder / "build", "--target", "application")
    run(folder / "build/application", cwd=folder)
    commands = json.loads((folder / "build/compile_commands.json").read_text())
    return next(entry["command"] for entry in commands if "application.dir" in entry["command"]).split()


@pytest.fixture(scope="module")
def moved_install(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run(CMAKE, "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def test_an_install_names_neither_the_sources_nor_the_build(moved_install):
    texts = [path.read_text() for path in moved_install.rglob("*.cmake")]
    assert texts and not any(str(SOURCES) in text or str(BUILD) in text for text in texts)


def test_core_is_found_without_mpi_or_hdf5(moved_install, tmp_path):
    flags = build_and_run(
        tmp_path, "find_package", "statistics", "core", f"-DKeel_ROOT={moved_install}", NO_MPI, NO_HDF5
    )
    assert not {"-O3", "-Wall", "-march=native"} & set(flags)


def test_kernels_compiled_for_other_vector_units_work_with_the_library(moved_install, tmp_path):
    if not list(moved_install.rglob("Keel-helmholtz.cmake")):
        pytest.skip("this build has no Helmholtz operator")
    build_and_run(tmp_path, "find_package", "helmholtz", "helmholtz", f"-DKeel_ROOT={moved_install}", NO_HDF5)


def test_a_missing_component_is_named(moved_install, tmp_path):
    command = configuration(tmp_path, "find_package", "halo", "halo", f"-DKeel_ROOT={moved_install}")
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode != 0 and "no component halo" in done.stderr


def test_a_package_serves_an_application(tmp_path):
    run(CMAKE.with_name("cpack"), "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path / "packages")
    (archive,) = (tmp_path / "packages").glob("keel-*.tar.gz")
    shutil.unpack_archive(archive, tmp_path / "unpacked")
    (prefix,) = (tmp_path / "unpacked").iterdir()
    build_and_run(tmp_path, "find_package", "wave", "parallel;io", f"-DKeel_ROOT={prefix}")
    with h5py.File(tmp_path / "wave.h5") as file:
        assert file["u"].shape == (4, 32, 32, 32)


def test_the_installed_demo_leaves_a_file_and_a_picture_of_each_part(moved_install, tmp_path):
    made = json.loads(run(moved_install / "bin/keel", "demo", "--json", cwd=tmp_path))
    assert made.keys() >= {"shallow-water", "stats", "logistic", "mandelbrot"}
    for files in made.values():
        for name in files:
            if name.endswith(".h5"):
                with h5py.File(tmp_path / name) as file:
                    assert file.attrs["keel_format_version"] >= 1 and len(file) > 0
            elif name.endswith(".png"):
                assert len(set(Image.open(tmp_path / name).getdata())) > 2


def test_add_subdirectory_without_mpi(tmp_path):
    options = f"-DKEEL_AT={SOURCES}", "-DKEEL_ENABLE_MPI=OFF", NO_MPI, NO_HDF5
    flags = build_and_run(tmp_path, "add_subdirectory", "maps", "maps", *options)
    assert not {"-O3", "-Wall", "-march=native"} & set(flags)


def test_fetch_content_without_hdf5_or_p4est(tmp_path):
    origin = tmp_path / "origin"
    for name in ("cmake", "core", "parallel", "physics", "io"):
        shutil.copytree(SOURCES / name, origin / name)
    shutil.copy(SOURCES / "CMakeLists.txt", origin)
    git = "git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"
    for command in (("init", "--initial-branch=main"), ("add", "."), ("commit", "-m", "Keel")):
        run(*git, *command)
    options = f"-DKEEL_AT={origin.as_uri()}", "-DKEEL_ENABLE_HDF5=OFF", "-DKEEL_ENABLE_P4EST=OFF", NO_HDF5
    build_and_run(tmp_path, "FetchContent", "halo", "parallel", *options)
