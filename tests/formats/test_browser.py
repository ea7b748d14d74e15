import base64
import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from page.specimens import BROKEN_FILES, changed, random_model
from safetensors.numpy import load, save

from hf_poet.errors import PoetError
from hf_poet.formats import browser
from hf_poet.formats.browser import read_browser_file, to_json, write_browser_file

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
MATRIX = "blocks.0.mlp.0.weight"
GOOD = to_json(random_model("\n #கா𝄞"))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("browser") / "model.json"

    def read(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_browser_file(path)

    return read


def stored(model):
    return json.loads(to_json(model))["tensors"]


def test_a_written_file_reads_back_with_its_story(tmp_path):
    model = random_model("\n #கா𝄞")
    model.loss = [{"step": 0, "train": None, "val": 3.5}, {"step": 5, "train": 2.0, "val": 2.5}]
    model.samples = {"5": "கா\n𝄞"}
    write_browser_file(model, tmp_path / "new" / "poet.json")
    again = read_browser_file(tmp_path / "new" / "poet.json")
    assert {**vars(again), "weights": None} == {**vars(model), "weights": None}
    for name, values in model.weights.items():
        np.testing.assert_array_equal(again.weights[name], values.astype("f2").astype("f4"), strict=True)


def test_large_matrices_are_bytes_with_one_scale_and_the_rest_are_halves():
    model = random_model(n_embd=64, n_layer=1)
    tensors = stored(model)
    as_bytes = {name for name, tensor in tensors.items() if tensor["dtype"] == "i8"}
    assert as_bytes == {"blocks.0.attn.qkv.weight", MATRIX, "blocks.0.mlp.2.weight"}
    assert as_bytes == {name for name, tensor in tensors.items() if "scale" in tensor}
    scale, values = tensors[MATRIX]["scale"], model.weights[MATRIX]
    assert scale == pytest.approx(np.abs(values).max() / 127)
    steps = np.frombuffer(base64.b64decode(tensors[MATRIX]["data"]), np.int8).reshape(256, 64)
    assert np.abs(steps * scale - values).max() <= 0.501 * scale


def test_a_matrix_that_bytes_would_damage_stays_in_halves():
    model = random_model(n_embd=64)
    model.weights[MATRIX][0, 0] = 10
    assert stored(model)[MATRIX]["dtype"] == "f16"


@seeded
@given(seed=st.integers(0, 2**32), gain=st.floats(1e-3, 100) | st.just(0.0), outlier=st.floats(0, 4))
def test_rewriting_a_file_changes_nothing_even_by_way_of_safetensors(read, seed, gain, outlier):
    model = random_model(n_embd=40, n_layer=1, seed=seed)
    model.weights[MATRIX][0, 0] = outlier
    model.weights[MATRIX] *= gain
    text = to_json(model)
    again = read(text)
    again.weights = load(save(again.weights))
    assert json.loads(to_json(again)) == json.loads(text)


def test_a_byte_order_mark_and_unknown_keys_are_accepted_and_the_name_is_optional(read):
    file = {**json.loads(GOOD), "comment": "mine"}
    del file["name"]
    assert read("\ufeff" + json.dumps(file)).name == "model"


@pytest.mark.parametrize(("text", "cause"), BROKEN_FILES.values(), ids=BROKEN_FILES)
def test_a_broken_file_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(PoetError, match=f"model.json is not a usable browser model: .*{cause}"):
        read(text)


@seeded
@given(st.integers(0, len(GOOD.encode()) - 1))
def test_a_file_cut_anywhere_is_refused(read, length):
    with pytest.raises(PoetError, match="cut short"):
        read(GOOD.encode()[:length])


@seeded
@given(
    key=st.sampled_from(["config", "vocab", "n_params", "tensors"]),
    junk=st.recursive(
        st.none() | st.floats() | st.integers(max_value=0) | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=5,
    ),
)
def test_junk_in_any_required_field_is_refused_in_one_line(read, key, junk):
    with pytest.raises(PoetError, match=r"\A.{40,400}\Z"):
        read(json.dumps({**json.loads(GOOD), key: junk}))


def places(value, path=()):
    yield path
    inside = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, inner in inside:
        yield from places(inner, (*path, key))


def assert_usable_or_refused(read, content):
    try:
        model = read(content)
    except PoetError as error:
        assert re.fullmatch(r".{40,400}", str(error))
    else:
        assert {name: values.shape for name, values in model.weights.items()} == dict(model.config.tensors())
        assert all(np.isfinite(values).all() for values in model.weights.values())
        assert read(to_json(model)).vocab == model.vocab


@settings(seeded, max_examples=200)
@given(
    path=st.sampled_from(list(places(json.loads(GOOD)))[1:]),
    value=st.booleans() | st.integers() | st.floats() | st.text() | st.lists(st.integers()) | st.none(),
)
def test_any_one_value_changed_or_removed_gives_a_usable_model_or_a_refusal(read, path, value):
    assert_usable_or_refused(read, changed(*path, to=value, text=GOOD))


@settings(seeded, max_examples=200)
@given(at=st.integers(0, len(GOOD)), noise=st.binary(min_size=1, max_size=4))
def test_damaged_bytes_give_a_usable_model_or_a_refusal(read, at, noise):
    assert_usable_or_refused(read, GOOD.encode()[:at] + noise + GOOD.encode()[at + len(noise) :])


@seeded
@given(st.lists(st.characters(codec="utf-8", exclude_characters="\n"), unique=True), st.booleans())
def test_any_alphabet_reads_back_whether_escaped_or_not(read, letters, escaped):
    file = json.loads(to_json(random_model(["\n", *letters])))
    assert read(json.dumps(file, ensure_ascii=escaped, indent=1)).vocab == ["\n", *letters]


def test_a_file_saved_as_utf16_is_refused_for_its_encoding(read):
    with pytest.raises(PoetError, match="UTF-8"):
        read(GOOD.encode("utf-16"))


def test_deep_nesting_is_refused(read):
    with pytest.raises(PoetError, match="not JSON"):
        read("[" * 100_000)


def test_an_oversized_model_is_neither_read_nor_written(read, monkeypatch):
    monkeypatch.setattr(browser, "MAX_FILE_BYTES", 1000)
    with pytest.raises(PoetError, match="larger than"):
        read(GOOD)
    with pytest.raises(PoetError, match="larger than"):
        to_json(random_model())


@pytest.mark.parametrize("name", ["absent.json", "."])
def test_a_path_that_is_no_file_is_refused(tmp_path, name):
    with pytest.raises(PoetError, match="cannot be read"):
        read_browser_file(tmp_path / name)


@pytest.mark.parametrize("weight", [np.nan, np.inf, 1e6])
def test_a_diverged_model_leaves_the_old_file_alone(tmp_path, weight):
    path = tmp_path / "poet.json"
    path.write_text("old")
    model = random_model()
    model.weights[MATRIX][0, 0] = weight
    with pytest.raises(PoetError, match=MATRIX):
        write_browser_file(model, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
