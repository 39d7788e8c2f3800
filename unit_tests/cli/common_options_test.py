"""What all commands share, tried on shallow-water."""

import tomllib

import h5py
import pytest

SMALL = ("shallow-water", "--cells", 12, 9, "--depth", "1+(x<4)", "--end-time", 0.5)


def test_help_and_unknown_commands(keel):
    assert "shallow-water" in keel.run("--help").stdout
    assert "--terrain" in keel.run("shallow-water", "--help").stdout
    assert "flod" in keel.mistake("flod")
    assert "--sells" in keel.mistake(*SMALL, "--sells", 3)


def test_people_get_a_table(keel):
    assert ["time", "0.5"] in [line.split() for line in keel.run(*SMALL).stdout.splitlines()]


@pytest.mark.parametrize(
    "option, name, victim",
    [("--output", "a.h5", "a.h5"), ("--output", "a.h5", "a.xmf"), ("--picture", "a.png", "a.png")],
)
def test_a_file_is_replaced_only_with_force(keel, option, name, victim):
    (keel.folder / victim).write_text("precious")
    assert "--force" in keel.mistake(*SMALL, option, name, ranks=2)
    assert "--depth" in keel.mistake(*SMALL[:4], "--depth", "x-5", "--end-time", 1, option, name, "--force")
    assert (keel.folder / victim).read_text() == "precious"
    keel.json(*SMALL, option, name, "--force")
    assert (keel.folder / victim).read_bytes() != b"precious"


def test_outputs_are_checked_before_the_run(keel):
    assert "No such file" in keel.mistake(*SMALL, "--picture", "absent/a.png")
    assert "also given" in keel.mistake(*SMALL, "--output", "a", "--picture", "./a", "--force")
    keel.json(*SMALL, "--output", "a.h5")
    assert "also given" in keel.mistake("shallow-water", "--restart", "a.h5", "--output", "a.h5", "--force")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_config_file_equals_the_options_and_yields_to_them(keel, line_end):
    text = '\ufeff# a dam\ncells = [\n\t12, # x\n 9,\n]\n\n[shallow-water]\ndepth = "max(1, 2*(x<4))"\nEnd_Time = 9'
    (keel.folder / "run.toml").write_bytes(text.replace("\n", line_end).encode())
    result, expected = keel.json("shallow-water", "--config", "run.toml", "--end-time", 0.5), keel.json(*SMALL)
    assert [result[key] for key in ("steps", "time", "max_speed")] == [
        expected[key] for key in ("steps", "time", "max_speed")
    ]


@pytest.mark.parametrize(
    "text, words",
    [
        ("\ncels = [1, 2]", "run.toml:2"),
        ("\n\ndepth = x", "run.toml:3"),
        ("[md]\ndt = 1", "[md]"),
        ("cfl = 'fast'", "--cfl"),
        ("end-time = 1\nend_time = 2", "twice"),
    ],
)
def test_config_mistakes_are_located(keel, text, words):
    (keel.folder / "run.toml").write_text(text)
    assert words in keel.mistake(*SMALL, "--config", "run.toml")
    assert "absent.toml" in keel.mistake(*SMALL, "--config", "absent.toml")


def test_a_file_records_options_that_repeat_the_run(keel):
    first = keel.json(*SMALL, "--output", 'a "b".h5', ranks=2)
    with h5py.File(keel.folder / 'a "b".h5') as file:
        assert file.attrs["ranks"] == 2
        options = file.attrs["options"]
    assert tomllib.loads(options)["output"] == 'a "b".h5'
    (keel.folder / "again.toml").write_text(options)
    assert keel.json("shallow-water", "--config", "again.toml", "--force")["max_speed"] == first["max_speed"]


@pytest.mark.parametrize(
    "text, words", [("1+", "--depth"), ("w", '"w"'), ("1,5", "comma"), ("x=5?1:0", "=="), ("1/(x-0.5)", "x = 0.5")]
)
def test_expression_mistakes_are_named(keel, text, words):
    assert words in keel.mistake(*SMALL[:4], "--depth", text, "--end-time", 1)


def test_the_demo_leaves_a_file_and_a_picture_and_runs_again(keel):
    made = keel.json("demo", "--directory", "shown")
    assert {"shown/shallow-water.h5", "shown/shallow-water.png"} <= set(made["shallow-water"])
    assert all((keel.folder / name).stat().st_size > 0 for names in made.values() for name in names)
    assert keel.json("demo", "--directory", "shown", ranks=2) == made
    (keel.folder / "shown/.keel-demo").unlink()
    assert "exists already" in keel.mistake("demo", "--directory", "shown")
