import pytest
from playwright.sync_api import expect

from page.reader import poems, write
from page.specimens import random_model, reciter


def endless():
    model = random_model("\n #abc")
    model.weights["ln_f.weight"][:] = 0
    model.weights["ln_f.bias"][:] = 1
    model.weights["head.weight"][:] = 0
    model.weights["head.weight"][0] = -10
    return model


def test_the_page_opens_with_a_poem_that_stops_at_its_ending(visit):
    page = visit(reciter("# sea\nsalt\nwave\n\nmore"), labels=["sea"])
    assert poems(page) == ["salt\nwave"]
    assert page.text_content(".leaf h2") == "sea"


def test_a_stanza_break_does_not_end_the_poem_and_is_copied_as_a_blank_line(visit):
    page = visit(reciter("\nsalt\n \nwave\n\n"), device={"permissions": ["clipboard-read", "clipboard-write"]})
    page.get_by_role("button", name="Copy").press("Enter")
    expect(page.locator(".colophon button")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == "salt\n\nwave"


def test_without_a_clipboard_the_copy_button_selects_the_poem(visit):
    page = visit(reciter("\nsalt\n\n"))
    page.evaluate("delete Navigator.prototype.clipboard")
    page.get_by_role("button", name="Copy").click()
    assert page.evaluate("getSelection().toString()") == "salt"


def test_prose_goes_past_blank_lines_up_to_its_length(visit):
    assert write(visit(reciter("\none\n\ntwo and on", prose=True)), length=8) == ["one\n\ntwo"]


def test_a_poem_runs_past_the_context_and_says_when_it_was_cut_off(visit):
    page = visit(endless())
    assert len(write(page, seed=3)[0]) > 1990
    expect(page.locator(".colophon")).to_contain_text("cut off")


def test_a_model_that_would_end_at_once_still_writes_something(visit):
    model = endless()
    model.weights["head.weight"][0] = 10
    model.weights["head.weight"][3] = 5
    assert poems(visit(model)) == ["a"]


def test_the_poem_streams_in_whole_characters_unless_motion_is_reduced(visit):
    page = visit(reciter("\n" + "𝄞" * 12 + "\n\n"), device={"reduced_motion": "no-preference"})
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 3600)
    page.evaluate("document.getElementById('write').click()")
    page.wait_for_selector(".verse[data-draft]", state="attached")
    seen = []
    for _ in range(25):
        page.clock.run_for(30)
        seen.append(page.text_content(".verse"))
    assert set("".join(seen)) == {"𝄞"}
    assert seen == sorted(seen)
    assert len(set(seen)) > 8
    assert seen[-1] == "𝄞" * 12


def test_the_seed_and_the_temperature_decide_the_poem(visit):
    page = visit(random_model(prose=True))
    first = write(page, seed=7)
    assert write(page, seed=8) != first
    assert write(page, seed=7) == first
    assert write(page, temperature=0.1) != first


def test_stages_write_side_by_side_from_one_prompt_and_seed(visit):
    page = visit(*(random_model(name=name, prose=True) for name in ("base", "sft", "judged")), labels=["a", "bc"])
    [alone] = write(page, opening="cab", seed=5)
    page.fill("#seed", "")
    page.get_by_label("Side by side").check()
    base, sft, judged = poems(page)
    assert sft == judged == alone != base
    assert base.startswith("cab")
    assert page.locator(".leaf h2").all_text_contents() == ["", "bc", "bc"]
    assert page.locator(".colophon span").all_text_contents() == ["Seed 5 · knows no labels yet", "Seed 5", "Seed 5"]
    assert page.locator(".stage b").all_text_contents() == ["Pretrained", "Fine-tuned", "Judged"]


def test_writing_again_replaces_a_poem_in_progress(visit):
    page = visit(endless())
    undisturbed = write(page, seed=2)
    page.evaluate("""async () => {
      byId("seed").value = 1; byId("write").click();
      await nextTask();
      byId("seed").value = 2; byId("write").click();
    }""")
    assert poems(page) == undisturbed


def test_typed_text_is_composed_and_unknown_characters_are_reported(visit):
    page = visit(reciter("\nété\n\n", name="base"))
    assert write(page, opening="e\u0301Z") == ["été"]
    expect(page.locator("#notice")).to_contain_text("left them out: Z")
    expect(page.locator("#label")).to_be_hidden()


def test_a_label_can_be_typed_when_none_are_known(visit):
    assert write(visit(reciter("# sea\nsalt\n\n")), label="sea") == ["salt"]


@pytest.mark.parametrize("by_keyboard", [True, False])
def test_thousands_of_labels_can_be_searched(visit, by_keyboard):
    page = visit(random_model("\n #No0123456789"), labels=[f"No {number}" for number in range(5000)])
    page.fill("#label", "no 499")
    expect(page.get_by_role("option")).to_have_count(11)
    if by_keyboard:
        for key in ("ArrowDown", "ArrowDown", "Enter"):
            page.keyboard.press(key)
    else:
        page.get_by_role("option", name="No 4990").click()
    expect(page.locator(".leaf h2")).to_have_text("No 4990")
    expect(page.get_by_role("listbox")).to_be_hidden()
