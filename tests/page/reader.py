"""What a reader does on the page."""


def poems(page):
    page.wait_for_selector("#leaves[aria-busy=false]")
    return page.locator(".verse").all_text_contents()


def write(page, **fields):
    for field, value in fields.items():
        page.fill(f"#{field}", str(value))
    page.press("#write", "Enter")
    return poems(page)


def open_files(page, files):
    page.set_input_files(
        "#file",
        [{"name": name, "mimeType": "application/json", "buffer": text.encode()} for name, text in files.items()],
    )
