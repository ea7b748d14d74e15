"""How fast a poet's page writes, and how long it keeps the reader waiting.

python benchmarks/page_speed.py runs/kural/index.html
"""

import argparse
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Browser, sync_playwright

OFFLINE_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]

# Presses Write again as each poem ends, and counts only what reaches the page: reading the prompt and
# laying out the verse are in the time. A timer that comes late measures each stall.
WRITE_FOR = """async (seconds) => {
  const leaves = document.getElementById("leaves");
  const began = performance.now();
  let [characters, stall, beat] = [0, 0, began];
  const pulse = () => {
    const now = performance.now();
    [stall, beat] = [Math.max(stall, now - beat), now];
  };
  const timer = setInterval(pulse);
  for (let seed = 0; performance.now() - began < 1000 * seconds; seed++) {
    document.getElementById("seed").value = seed;
    document.getElementById("write").click();
    await new Promise((resolve) => {
      const observer = new MutationObserver(() => resolve(observer.disconnect()));
      observer.observe(leaves, { attributeFilter: ["aria-busy"] });
    });
    characters += [...leaves.querySelector(".verse").textContent].length;
  }
  clearInterval(timer);
  pulse();
  return [(1000 * characters) / (beat - began), stall];
}"""


class PageSpeed(NamedTuple):
    characters_per_second: float
    longest_stall_ms: float


def find_chromium() -> str | None:
    return shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def chromium() -> Iterator[Browser]:
    program = find_chromium()
    if program is None:
        raise SystemExit("There is no chromium on PATH; install it, for example with `apt install chromium`.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE_FLAGS)


def page_speed(index: Path, seconds: float = 5) -> PageSpeed:
    """Times the page's last stage, from its first poem on."""
    with chromium() as browser:
        # The page drops its reading pace for those who ask for less motion.
        page = browser.new_page(reduced_motion="reduce")
        page.goto(index.resolve().as_uri())
        page.wait_for_selector("#leaves[aria-busy=false]")
        return PageSpeed(*page.evaluate(WRITE_FOR, seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index", type=Path, help="a run's index.html")
    parser.add_argument("--seconds", type=float, default=5)
    arguments = parser.parse_args()
    if not arguments.index.is_file():
        parser.error(f"there is no file {arguments.index}")
    speed = page_speed(arguments.index, arguments.seconds)
    print(f"{speed.characters_per_second:,.0f} characters a second, longest stall {speed.longest_stall_ms:.0f} ms")


if __name__ == "__main__":
    main()
