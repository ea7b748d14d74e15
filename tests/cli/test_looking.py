"""`inspect`, `tokens` and `--help`."""

import json
import subprocess
import sys
from collections import Counter

import pytest
from tiny import couplets

import hf_poet

COMMANDS = ["train", "inspect", "write", "labels", "eval", "page", "export", "import", "push", "tokens"]


def test_inspect_gives_the_counts_and_the_size_that_training_would_choose(poems_file, finished_run, succeeds):
    found, poems = json.loads(succeeds("inspect", poems_file, "--json")), list(couplets())
    trained = hf_poet.load(finished_run)
    assert (found["poems"], found["first"]) == (len(poems), poems[0][1])
    assert found["labels"] == Counter(label for label, _ in poems)
    assert found["vocabulary"] == trained.tokenizer.characters
    assert found["model"]["block_size"] == trained.model.config.block_size
    assert f"a context of {found['model']['block_size']}" in succeeds("inspect", poems_file)
    assert json.loads(succeeds("inspect", poems_file, "--split", "none", "--json"))["poems"] == 1


def test_inspect_and_a_bad_flag_need_no_torch(poems_file):
    script = (
        "import sys; from hf_poet.cli import main\n"
        "assert [main(['inspect', sys.argv[1]]), main(['write', 'any', '-n', '0'])] == [0, 1]\n"
        "assert not {'torch', 'transformers'} & sys.modules.keys()"
    )
    result = subprocess.run([sys.executable, "-c", script, poems_file], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_is_listed_and_has_help(command, succeeds):
    assert f"    {command} " in succeeds()
    assert f"hf-poet {command}" in succeeds(command, "--help")


def test_help_says_what_kind_of_value_a_flag_takes(succeeds):
    shown = " ".join(succeeds("train", "--help").split())
    for usage in ("--seed N ", "--n-embd N ", "--held-out X ", "--from MODEL ", "--optimizer muon|adamw "):
        assert usage in shown


def test_character_ids_are_positions_in_the_corpus_as_it_is_and_unroll(tmp_path, succeeds):
    (tmp_path / "play.txt").write_text(text := "Who is there?\n\nThe night.\n" * 30)
    ids = [sorted(set(text)).index(character) for character in "hi t"]
    command = ["tokens", "hi t", "--tokenizer", "char", "--corpus", tmp_path / "play.txt", "--unroll"]
    assert f'"hi " -> "t"    {ids[:3]} -> {ids[3]}' in succeeds(*command)
    report = json.loads(succeeds(*command, "--json"))
    assert report["ids"] == ids and report["unrolled"][-1] == {"context": ids[:3], "target": ids[3]}


def test_every_word_of_a_file_gets_an_id_unless_the_size_is_capped(tmp_path, succeeds):
    (tmp_path / "story.txt").write_text("well-worn--so " + " ".join(f"w{n}" for n in range(600)), encoding="utf-16")
    command = ["tokens", "--file", tmp_path / "story.txt", "--tokenizer", "word", "--json"]
    report = json.loads(succeeds(*command))
    assert report["pieces"][:3] == ["well-worn", "--", "so"]
    assert (report["tokens_without_space"], len(set(report["ids"])), report["unknown"]) == (603, 604, 0)
    assert json.loads(succeeds(*command, "--vocab-size", 20))["unknown"] > 580


def test_a_run_shows_its_own_tokens(token_run, succeeds):
    report = json.loads(succeeds("tokens", "oak moss", "--tokenizer", token_run, "--json"))
    assert report["ids"] == hf_poet.load(token_run).tokenizer.encode("oak moss") and report["tokens"] < 8


@pytest.mark.parametrize("kind", ["char", "word", "bpe"])
def test_an_empty_text_has_no_tokens(kind, succeeds):
    assert "0 tokens" in succeeds("tokens", "", "--tokenizer", kind)


def test_tokens_refuses_what_it_cannot_use(finished_run, poems_file, refused):
    assert "--file" in refused("tokens")
    assert "--file" in refused("tokens", "sea", "--file", poems_file)
    assert "not characters" in refused("tokens", "\udcff", "--tokenizer", "bpe")
    assert "'é'" in refused("tokens", "é", "--tokenizer", finished_run)
    assert "--corpus" in refused("tokens", "sea", "--tokenizer", finished_run, "--corpus", poems_file)
