"""Headless Chromium, for the tests of pages."""

import io
import os
import shutil
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

HOSTILE = "</script><script>window.hacked = 1</script><img src=x onerror='window.hacked = 1'>"


@contextmanager
def launched():
    if not shutil.which("chromium") and not os.environ.get("CI"):
        pytest.skip("chromium is not on the path")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--enable-unsafe-swiftshader"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@contextmanager
def watched_page(browser, **options):
    """Fails on any console error, and on any request to another machine."""
    page, faults = browser.new_page(**options), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.route(
        lambda url: url.startswith("http") and "//127.0.0.1" not in url,
        lambda route: (faults.append(route.request.url), route.abort()),
    )
    yield page
    page.close()
    assert faults == []


def hover_over_a_dot(page, canvas):
    """Dots are the only strongly coloured pixels in the right-hand part, where there is no legend."""
    pixels = np.array(Image.open(io.BytesIO(canvas.screenshot())).convert("RGB"), int)
    is_coloured = np.ptp(pixels, axis=2) > 100
    is_coloured[:, : pixels.shape[1] // 2] = False
    spots, box = np.argwhere(is_coloured).tolist(), canvas.bounding_box()
    y, x = spots[len(spots) // 2]
    page.mouse.move(box["x"] + x - 2, box["y"] + y)
    page.mouse.move(box["x"] + x, box["y"] + y, steps=2)
