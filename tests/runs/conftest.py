import runpy
import shutil
from unittest.mock import patch

import pytest
from runs import mishaps, processes
from tiny import flags


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def command(poems_file):
    """The arguments of `unbroken`. It has several rounds, so that it can be stopped between two."""
    return [poems_file, "--out", "run", *flags(rounds=3, attempts=32, device="cpu")]


@pytest.fixture(scope="session")
def unbroken(command, tmp_path_factory):
    """A run that nothing disturbed, in a process of its own, and what that printed."""
    folder = tmp_path_factory.mktemp("unbroken")
    return folder / "run", processes.train(command, folder, [mishaps.no_network])


@pytest.fixture
def run(unbroken, tmp_path):
    """A copy of it, where `command` will find it."""
    return shutil.copytree(unbroken[0], tmp_path / "run")


@pytest.fixture
def recipe(capsys):
    """Runs a recipe's script in this process."""

    def call(name, *arguments):
        script = str(processes.RECIPES / name)
        capsys.readouterr()
        with patch("sys.argv", [script, *map(str, arguments)]), patch("gc.set_threshold"):
            with pytest.raises(SystemExit) as stop:
                runpy.run_path(script, run_name="__main__")
            return processes.Ended(stop.value.code, *capsys.readouterr())

    return call
