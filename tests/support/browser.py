"""Headless Chromium, from the PATH."""

import shutil
from contextlib import contextmanager
from decimal import ROUND_HALF_UP, Decimal

import pytest
from playwright.sync_api import sync_playwright


@contextmanager
def chromium():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


def drawn(page, url=None, *, whole=True):
    """Waits until the page, at `url` if one is given, is drawn. If `whole`, that includes its cascades."""
    if url:
        page.goto(url)
    page.wait_for_selector('main[aria-busy="false"]', timeout=120_000)
    if whole:
        page.get_by_text("Working out cascades").wait_for(state="detached", timeout=120_000)
    return page


def money(usd):
    """As the pages show it: to the cent, and under a dollar to three significant digits if it has them."""
    places = 2 - Decimal(repr(usd)).adjusted() if 0 < usd < 1 else 2
    whole, _, part = f"{Decimal(repr(usd)).quantize(Decimal(10) ** -places, ROUND_HALF_UP):,f}".partition(".")
    return f"${whole}.{part.rstrip('0').ljust(2, '0')}"
