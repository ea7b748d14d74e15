import re

import pytest
from playwright.sync_api import expect

from hf_poet.errors import PoetError
from hf_poet.formats.browser import to_json
from hf_poet.publish.page import render_page
from page.reader import open_files, poems, write
from page.specimens import BROKEN_FILES, random_model, reciter

MARKUP = "</script></title><!--<script><img src=x onerror=alert(1)>$title&amp;"


def test_the_story_shows_curves_milestones_and_rounds(visit):
    base = random_model(name="base")
    base.loss = [{"step": 0, "val": 4.0}, {"step": 10, "train": 2.0, "val": 3.0}, {"step": 20, "train": 1, "val": 2.5}]
    base.samples = {"100": "late", "20": "\nearly\n \nlines"}
    rounds = [{"round": 0, "pass_rate": 0.5, "kept": False}, {"round": 1, "pass_rate": 0.875, "kept": True}]
    page = visit(base, random_model(name="judged"), rounds=rounds, judge="Two lines.")
    assert page.get_attribute("polyline.val", "points").split()[::2] == ["40,10", "392,102"]
    assert page.locator(".key").all_text_contents() == ["text it studied 1.00", "text held back 2.50"]
    assert page.text_content("blockquote") == "late"
    page.get_by_role("radio", name="20").check()
    assert page.text_content("blockquote") == "early\n\nlines"
    assert page.locator(".rounds li").all_text_contents() == ["50%before", "88%1kept"]
    expect(page.locator(".rounds")).to_contain_text("Two lines.")


def test_a_model_without_a_story_shows_none(visit):
    expect(visit(random_model()).locator("#story")).to_be_hidden()


def test_markup_in_any_text_stays_text(visit):
    model = reciter(f"# {MARKUP}\n{MARKUP}\n\n", name=MARKUP)
    model.samples = {MARKUP: MARKUP}
    rounds = [{"round": 0, "pass_rate": 1, "kept": True}]
    page = visit(model, title=MARKUP, labels=[MARKUP], judge=MARKUP, rounds=rounds, language=MARKUP)
    page.click("#label")
    for place in ("h1", ".leaf h2", ".verse", "#choices li", "h3", "blockquote", ".milestones label", ".rounds bdi"):
        assert page.locator(place).first.text_content() == MARKUP
    assert page.title() == MARKUP
    open_files(page, {"<img src=x>": to_json(model)})
    expect(page.locator("h1")).to_have_text("<img src=x>")
    assert write(page, label=MARKUP) == [MARKUP]
    open_files(page, {"<img src=x>": ""})
    expect(page.get_by_role("alert")).to_contain_text("<img src=x>")
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_opened_files_take_the_stage_in_order_and_can_be_left(visit):
    page = visit(reciter("\nown\n\n"))
    files = {f"{name}.json": "\ufeff" + to_json(reciter(f"\n{name}\n\n", name=name)) for name in ("judged", "base")}
    open_files(page, files)
    page.get_by_label("Side by side").check()
    assert poems(page) == ["base", "judged"]
    page.click("#back")
    assert poems(page) == ["own"]


def test_an_opened_prose_model_writes_past_blank_lines(visit):
    page = visit(reciter("\nown\n\n"))
    open_files(page, {"book.json": to_json(reciter("\none\n\ntwo and on", prose=True))})
    assert write(page, length=8) == ["one\n\ntwo"]


def test_a_dropped_file_is_opened(visit):
    page = visit(random_model())
    drop = """(text) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([text], "mine.json"));
      dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }"""
    page.evaluate(drop, to_json(reciter("\nmine\n\n")))
    expect(page.locator(".verse")).to_have_text("mine")


def test_a_broken_file_gets_a_message_and_the_poet_writes_on(visit):
    page = visit(reciter("\nown\n\n"))
    for name, (text, cause) in BROKEN_FILES.items():
        open_files(page, {name: text})
        expect(page.get_by_role("alert")).to_have_text(re.compile(f"{name} is not a usable model: .*{cause}"))
    assert write(page) == ["own"]


def test_the_colours_follow_the_readers_scheme(visit):
    page = visit(random_model())
    red = "property => parseInt(getComputedStyle(document.body)[property].slice(4))"
    assert page.evaluate(red, "color") < 60 < 200 < page.evaluate(red, "backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(red, "backgroundColor") < 60 < 200 < page.evaluate(red, "color")


def test_a_page_needs_a_model():
    with pytest.raises(PoetError, match="at least one model"):
        render_page({}, title="Nobody")
