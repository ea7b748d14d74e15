import pytest
import torch
import torch.nn.functional as F
from model.poets import logits, poet

IDS = [3, 1, 4, 0, 5, 2, 6, 3, 3, 4]


def test_a_token_sees_only_what_came_before():
    model, _ = poet()
    before, after = logits(model, IDS), logits(model, [*IDS[:6], 1, *IDS[7:]])
    assert before[:6].equal(after[:6])
    assert not torch.isclose(before[6:], after[6:]).all(dim=1).any()


def test_the_cache_gives_the_same_logits_in_steps_of_any_size():
    model, _ = poet()
    cache, parts = None, []
    for part in torch.tensor([IDS]).split([3, 1, 4, 2], dim=1):
        output = model(part, cache=cache)
        cache = output.cache
        parts.append(output.logits[0])
    torch.testing.assert_close(torch.cat(parts), logits(model, IDS))


@pytest.mark.parametrize("side", ["left", "right"])
def test_padding_changes_neither_logits_nor_loss(side):
    model, tokenizer = poet()
    texts = ["ab ba\nba", "கா"]
    batch = tokenizer(texts, padding=True, padding_side=side, return_tensors="pt")
    padded = model(**batch).logits
    for row, text in enumerate(texts):
        torch.testing.assert_close(padded[row, batch.attention_mask[row] == 1], logits(model, tokenizer.encode(text)))
    rows = [tokenizer.encode(text) for text in texts]
    alone = [F.cross_entropy(logits(model, ids[:-1]), torch.tensor(ids[1:]), reduction="none") for ids in rows]
    torch.testing.assert_close(model(**batch, labels=batch.input_ids).loss, torch.cat(alone).mean())


def test_examples_packed_into_one_row_do_not_see_each_other():
    model, _ = poet(block_size=8)
    packed = model(torch.tensor([IDS]), position_ids=torch.tensor([[*range(6), *range(4)]])).logits[0]
    torch.testing.assert_close(packed, torch.cat([logits(model, IDS[:6]), logits(model, IDS[6:])]))


def test_the_loss_is_shared_among_the_tokens_of_an_accumulated_batch():
    model, _ = poet()
    ids = torch.tensor([IDS])
    shared = model(ids, labels=ids, num_items_in_batch=torch.tensor(2 * (len(IDS) - 1))).loss
    torch.testing.assert_close(shared, model(ids, labels=ids).loss / 2)


def test_text_past_the_context_is_read_with_at_least_half_a_window_behind_it():
    model, _ = poet(block_size=8)
    ids = IDS + IDS[::-1]
    whole = logits(model, ids)
    torch.testing.assert_close(whole[:8], logits(model, ids[:8]))
    torch.testing.assert_close(whole[8:12], logits(model, ids[4:12])[4:])
    torch.testing.assert_close(whole[16:], logits(model, ids[12:])[4:])


def test_dropout_acts_only_in_training():
    model, _ = poet(dropout=0.5)
    assert logits(model, IDS).equal(logits(model, IDS))
    assert not logits(model.train(), IDS).equal(logits(model, IDS))
