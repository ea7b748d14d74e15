import pytest
from tiny import TINY

import hf_poet


@pytest.fixture(scope="session")
def prose_run(tmp_path_factory, poems_file):
    """It has read the poems as one stream, label lines and all."""
    out = tmp_path_factory.mktemp("runs") / "prose"
    hf_poet.train(poems_file, out=out, quiet=True, split="none", **TINY | {"base_steps": 150})
    return out


@pytest.fixture(scope="session", params=["word", "bpe"])
def token_run(request, tmp_path_factory, poems_file):
    out = tmp_path_factory.mktemp("runs") / request.param
    hf_poet.train(poems_file, out=out, quiet=True, tokenizer=request.param, stages="sft", **TINY | {"sft_steps": 60})
    return out


@pytest.fixture
def succeeds(hf_poet_cli):
    """Runs a command that must work, and returns its output."""

    def run(*arguments):
        status, out, err = hf_poet_cli(*arguments)
        assert status == 0, err
        return out

    return run


@pytest.fixture
def refused(hf_poet_cli):
    """Runs a command that must fail with one line and no output, and returns that line."""

    def run(*arguments):
        status, out, err = hf_poet_cli(*arguments)
        assert status and not out and err.count("\n") == 1, (status, out, err)
        return err

    return run
