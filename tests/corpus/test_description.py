import json

from hf_poet.corpus import describe, render

BOOK = "# sea\nab ba\nab\n\nba ab\nba\n\n\n[Illustration]\n\n# sea\naa bb\nab"


def test_the_description_is_json_and_counts_what_training_sees(read):
    description = json.loads(json.dumps(describe(read(BOOK))))
    assert description["poems"] == 2
    assert description["characters"] == 19 + 8
    assert description["vocabulary"] == list("\n #abes")
    assert description["labels"] == {"sea": 2}
    assert description["first"] == "ab ba\nab\n\nba ab\nba"
    assert description["dropped"] == {"marker or note in brackets": {"count": 1, "examples": ["[Illustration]"]}}
    assert "too little text" in description["notes"][-1]


def test_the_long_form_shows_poems_and_the_short_form_does_not(read, tmp_path):
    description = describe(read(BOOK))
    long, short = render(description, short=False), render(description, short=True)
    assert "# sea\nab ba\nab\n\nba ab" in long
    assert "[Illustration]" in long
    assert str(tmp_path) not in long
    assert short.startswith("book: 2 poems, 27 characters")
    assert short.count("\n") == 3


def test_the_summary_says_when_labels_are_first_words_and_these_lose_their_comma(read):
    unlabelled = describe(read("Soul, wilt thou toss\nagain and again?\n\nSoul and body part\nat the last."))
    assert "1 label, from the poems' openings: Soul (2)" in render(unlabelled, short=True)
    assert "1 label: sea (2)" in render(describe(read(BOOK)), short=True)
