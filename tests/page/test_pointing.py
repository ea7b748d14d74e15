import pytest
from playwright.sync_api import expect

from page.reader import write
from page.specimens import reciter

PHONE = {"viewport": {"width": 320, "height": 640}, "has_touch": True, "is_mobile": True}
MIDDLE = """([start, end]) => {
  const verse = document.querySelector(".verse");
  verse.scrollIntoView({ block: "center" });
  const range = new Range();
  range.setStart(verse.firstChild, start);
  range.setEnd(verse.firstChild, end);
  const { x, y, width, height } = range.getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}"""


def expect_chosen(page, *glyphs):
    expect(page.locator(".odds:visible [aria-current] th")).to_have_text(list(glyphs))


@pytest.mark.parametrize("device", [None, PHONE], ids=["mouse", "touch"])
@pytest.mark.parametrize(
    ("poem", "span", "glyphs"),
    [("அகர கொடி", [4, 6], ["க", "கொ"]), ("سلام دنیا", [5, 6], ["د"]), ("山𠀀水", [1, 3], ["𠀀"])],
    ids=["Tamil", "right to left", "beyond U+FFFF"],
)
def test_pointing_shows_each_choice_in_a_letter_and_leaves_the_text_whole(visit, device, poem, span, glyphs):
    page = visit(reciter(f"\n{poem}\n\n"), device=device)
    point = page.touchscreen.tap if device else page.mouse.move
    point(*page.evaluate(MIDDLE, span))
    expect_chosen(page, *glyphs)
    expect(page.locator(".odds [aria-current]").first).to_contain_text("100%")
    assert page.locator(".odds tr").count() == 5 * len(glyphs)
    assert page.eval_on_selector(".verse", "verse => [...verse.childNodes].map(node => node.data)") == [poem]
    card = page.locator(".odds").bounding_box()
    assert 0 <= card["x"] <= page.viewport_size["width"] - card["width"]
    point(2, 2)
    expect(page.locator(".odds")).to_be_hidden()


def test_the_keyboard_alone_reaches_every_letter(visit):
    page = visit(reciter("\nகொ டி\nஅது\n\n"))
    page.focus("#seed")
    page.keyboard.press("Tab")
    for key, glyphs in [
        ("ArrowRight", ["க", "கொ"]),
        ("ArrowRight", ["space"]),
        ("ArrowDown", ["அ"]),
        ("ArrowLeft", ["new line"]),
        ("End", ["த", "து"]),
        ("ArrowUp", ["க", "கொ"]),
        ("Escape", []),
    ]:
        page.keyboard.press(key)
        expect_chosen(page, *glyphs)


def test_the_left_arrow_goes_forward_in_right_to_left_verse(visit):
    page = visit(reciter("\nשלום\n\n"))
    page.press(".verse", "Home")
    page.press(".verse", "ArrowLeft")
    expect_chosen(page, "ל")


def test_letters_of_the_opening_have_no_odds(visit):
    page = visit(reciter("\nsalt\n\n"))
    write(page, opening="sa")
    page.press(".verse", "Home")
    expect(page.locator(".odds")).to_have_text("s came from your opening.")


def test_nothing_is_wider_than_a_phone(visit):
    long = "unbroken" * 12
    models = [reciter(f"\n{long}\n\n", name=name) for name in ("base", "sft", "judged")]
    models[0].samples = {str(step): long for step in range(20)}
    rounds = [{"round": number, "pass_rate": 0.5, "kept": False} for number in range(30)]
    page = visit(*models, device=PHONE, title=long, labels=[long], rounds=rounds, judge=long)
    page.get_by_label("Side by side").check()
    page.wait_for_selector("#leaves[aria-busy=false]")
    page.tap("#label")
    assert page.evaluate("document.documentElement.scrollWidth") == 320


@pytest.mark.parametrize(("words", "rows", "least_size"), [(8, 1, 13), (14, 2, 17)], ids=["shrinks", "wraps"])
def test_a_long_line_shrinks_to_fit_a_phone_only_while_it_stays_readable(visit, words, rows, least_size):
    verse = visit(reciter("\n" + "salt " * words + "\n\n"), device=PHONE).locator(".verse")
    size, leading = verse.evaluate("v => ['fontSize', 'lineHeight'].map(key => parseFloat(getComputedStyle(v)[key]))")
    assert size >= least_size
    assert round(verse.bounding_box()["height"] / leading) == rows
