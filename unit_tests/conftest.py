"""Fixtures for the tests of the keel command."""

import json
import os
import subprocess
from pathlib import Path

import pytest

SOURCES = Path(__file__).resolve().parents[1]


class Keel:
    """Runs the command in a folder of the test's own."""

    def __init__(self, folder):
        self.folder = folder

    def command_line(self, *arguments, ranks=1):
        launcher = [os.environ.get("KEEL_MPIEXEC", "mpiexec"), "-n", str(ranks)] if ranks > 1 else []
        return [*launcher, os.environ.get("KEEL_COMMAND", SOURCES / "build/bin/keel"), *map(str, arguments)]

    def run(self, *arguments, ranks=1):
        line = self.command_line(*arguments, ranks=ranks)
        return subprocess.run(line, cwd=self.folder, capture_output=True, text=True, errors="replace", timeout=300)

    def json(self, *arguments, ranks=1):
        """The result of a run that must succeed."""
        done = self.run(*arguments, "--json", ranks=ranks)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def mistake(self, *arguments, ranks=1):
        """The one message of a run that must be refused."""
        done = self.run(*arguments, ranks=ranks)
        messages = [line for line in done.stderr.splitlines() if line.startswith("keel: ")]
        assert (done.returncode, done.stdout, len(messages)) == (2, "", 1), done.stderr
        return messages[0]


@pytest.fixture
def keel(tmp_path):
    return Keel(tmp_path)


@pytest.fixture
def external_file():
    """Finds public data that Keel does not ship, or skips the test."""

    def find(relative):
        path = Path(os.environ.get("KEEL_REFERENCE_DIR", SOURCES.parent / "shared/reference")) / relative
        if not path.exists():
            pytest.skip(f"{path} is absent")
        return path

    return find
