"""How long a report takes to open, until its figures are drawn.

python -m measurements.page_opening report/index.html
"""

import shutil
import sys
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

OPENINGS = 5

if __name__ == "__main__":
    path = Path(sys.argv[1]).resolve()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(OPENINGS):
            page = browser.new_page()
            started = time.perf_counter()
            page.goto(path.as_uri())
            page.wait_for_function("() => document.querySelector('main').ariaBusy === 'false'")
            print(f"{time.perf_counter() - started:.2f} s for {path.stat().st_size / 1e6:.1f} MB")
            page.close()
