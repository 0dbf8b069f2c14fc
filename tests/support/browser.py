"""Headless Chromium, from the PATH."""

import shutil
from contextlib import contextmanager
from decimal import ROUND_HALF_UP, Decimal

import pytest
from playwright.sync_api import expect, sync_playwright

# A wait ends as soon as it is met, so a long one costs nothing, and a busy machine needs it.
PATIENCE_MS = 120_000
PHONE = {"width": 390, "height": 800}
# The words that lie on two lines, and the cells that lie beyond the screen.
_MISFITS = """() => {
  const texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT), found = [];
  const words = /(?<![\\w/.-])(?:[A-Za-z]{2,20}|[$\\d.,]{2,14})(?![\\w/])/g;
  while (texts.nextNode())
    for (const word of texts.currentNode.data.matchAll(words)) {
      const range = new Range();
      range.setStart(texts.currentNode, word.index);
      range.setEnd(texts.currentNode, word.index + word[0].length);
      const lines = [...range.getClientRects()].filter((box) => box.width).map((box) => box.top);
      if (new Set(lines).size > 1) found.push(word[0]);
    }
  const scrolling = [...document.querySelectorAll("html, .scroll")];
  const wide = scrolling.filter((its) => its.scrollWidth > its.clientWidth);
  return [...found, ...wide.map((its) => its.innerText.slice(0, 60))];
}"""


@contextmanager
def chromium():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


def drawn(page, url=None, *, whole=True):
    """Waits until the page, at `url` if one is given, is drawn. If `whole`, that includes its cascades."""
    if url:
        page.goto(url)
    page.wait_for_selector('main[aria-busy="false"]', timeout=PATIENCE_MS)
    if whole:
        page.get_by_text("Working out cascades").wait_for(state="detached", timeout=PATIENCE_MS)
    return page


def misfits(page):
    """What does not fit the screen, with the folded tables opened."""
    page.locator("details:has(table)").evaluate_all("all => all.forEach(its => its.open = true)")
    return page.evaluate(_MISFITS)


def money(usd, *beside):
    """As a card shows it: to the cent, or to the places that show three digits of its least amount."""
    least = min(abs(its) for its in (1, usd, *beside) if its)
    places = 2 - Decimal(repr(least)).adjusted()
    return f"${Decimal(repr(usd)).quantize(Decimal(10) ** -places, ROUND_HALF_UP):,f}"
