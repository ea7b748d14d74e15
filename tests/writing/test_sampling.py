from collections import Counter

import pytest
import torch
from model.poets import each_kind, logits, poet

from hf_poet.model.reader_poet import MANY_ROWS, Reader
from hf_poet.writing.sampling import Sampler

few_and_many_rows = pytest.mark.parametrize("rows", [6, MANY_ROWS + 6])


def ragged(model, rows, longest):
    chance = torch.Generator().manual_seed(0)
    lengths = [1 + row * (longest - 1) // (rows - 1) for row in range(rows)]
    return [torch.randint(model.config.vocab_size, (length,), generator=chance).tolist() for length in lengths]


def generated(model, tokenizer, prompts, most):
    inputs = tokenizer.pad({"input_ids": prompts}, return_tensors="pt")
    rows = model.generate(**inputs, do_sample=False, max_new_tokens=most, use_cache=False)
    rows = rows[:, inputs["input_ids"].shape[1] :]
    return [[token for token in row if token != tokenizer.pad_token_id] for row in rows.tolist()]


@each_kind
@pytest.mark.parametrize("rows", [6, 2 * MANY_ROWS])
def test_greedy_drafts_equal_generate_for_ragged_prompts_that_slide(kind, rows):
    model, tokenizer = poet(kind, prose=True)
    prompts = ragged(model, rows, longest=model.config.block_size + 3)
    drafts = Sampler(model, temperature=0)(prompts, 30)
    assert [draft.written for draft in drafts] == generated(model, tokenizer, prompts, 30)


@few_and_many_rows
def test_rows_that_finish_at_different_times_equal_generate(rows):
    model, tokenizer = poet(block_size=80)
    prompts = ragged(model, rows, longest=20)
    # The rarest step that greedy writing takes serves as the ending.
    model.config.endings = None
    written = generated(model, tokenizer, prompts, 70)
    steps = Counter(step for row in written for step in set(zip(row, row[1:], strict=False)))  # noqa: RUF007
    model.config.endings = [list(min(steps, key=lambda step: abs(steps[step] - 0.7 * rows)))]
    drafts = Sampler(model, temperature=0)(prompts, 70)
    assert [draft.written for draft in drafts] == generated(model, tokenizer, prompts, 70)
    assert len({len(draft.written) for draft in drafts if draft.finished}) > 1
    assert not all(draft.finished for draft in drafts)


def test_generate_does_not_slide_the_rows_that_have_ended():
    model, tokenizer = poet(prose=True)
    prompts = ragged(model, 4, longest=20)
    first = generated(model, tokenizer, prompts, 1)[0]
    model.config.endings, slid = [[prompts[0][-1], *first]], []
    model.transformer.register_forward_hook(lambda _, __, output: slid.append(len(output.last_hidden_state)))
    written = generated(model, tokenizer, prompts, 20)
    assert slid[0] == 4 and slid[-1] == sum(len(row) == 20 for row in written) < 4
    assert written == [draft.written for draft in Sampler(model, temperature=0)(prompts, 20)]


@few_and_many_rows
@pytest.mark.parametrize("width", [16, 24])
@torch.inference_mode()
def test_logits_stay_the_models_own_across_pages_and_as_rows_leave(rows, width):
    model, _ = poet(block_size=100, n_embd=width)
    texts = ragged(model, rows - 1, longest=35)
    texts.insert(3, texts[-1])
    reader = Reader(model, texts, 64)
    found = reader.first_logits
    for step in range(64):
        if step % 16 == 15:
            assert torch.allclose(found, torch.stack([logits(model, text)[-1] for text in texts]), atol=1e-4)
            texts[1] = texts.pop()
            assert reader.drop([1]) == [0, len(texts), *range(2, len(texts))]
        tokens = torch.randint(model.config.vocab_size, (len(texts),)).tolist()
        texts = [[*text, token] for text, token in zip(texts, tokens, strict=True)]
        found = reader.logits_after(tokens)


@pytest.mark.parametrize("settings", [{}, {"temperature": 0.5}, {"top_k": 3}, {"top_p": 0.7, "temperature": 2.0}])
def test_tokens_are_drawn_with_the_odds_that_generate_uses(settings):
    model, _ = poet("word")
    output = model.generate(
        torch.tensor([[3, 4]]), max_new_tokens=1, output_scores=True, return_dict_in_generate=True, **settings
    )
    odds = output.scores[0][0].softmax(-1)
    drawn = torch.tensor([draft.written[0] for draft in Sampler(model, 0, **settings)([[3, 4]] * 5000, 1)])
    shares = drawn.bincount(minlength=len(odds)) / len(drawn)
    assert torch.allclose(shares, odds, atol=0.025)
    assert (odds == 0).any() and not shares[odds == 0].any()


def test_without_sliding_a_draft_stops_at_the_end_of_the_context():
    model, _ = poet(prose=True)
    drafts = Sampler(model, 0)([[1], [1] * 20, [1] * 24, [1] * 30], 100, slide=False)
    assert [len(draft.written) for draft in drafts] == [23, 4, 0, 0]


def test_a_seed_repeats_its_drafts_without_dropout_or_torchs_own_seed():
    model, _ = poet(prose=True, dropout=0.5)
    state = torch.get_rng_state()
    first, again, other = (Sampler(model.train(), seed)([[1]] * 3, 20) for seed in (1, 1, 2))
    assert first == again != other
    assert torch.get_rng_state().equal(state)


def test_a_guide_finds_the_one_token_allowed_and_a_dead_end_stops_the_draft():
    model, _ = poet(prose=True)
    rarest = logits(model, [1])[-1].argmin().item()
    sampler = Sampler(model, 0, top_k=1, guide=lambda ids, token: token == rarest and len(ids) < 4)
    (draft,) = sampler([[1]], 20)
    assert draft.written[:-1] == [rarest] * 3
    assert draft.stuck and not draft.finished
