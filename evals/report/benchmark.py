"""A report's size, and its speed in Chromium. Needs the development dependencies.

python -m twin.evals.report.benchmark RUN
"""

import os
import shutil
import sys
import time
from pathlib import Path
from statistics import median

import typer
from playwright.sync_api import Browser, sync_playwright

from twin.evals.report import write_report

REPEATS = 5
MAX_BYTES, MAX_SECONDS = 5_000_000, 2


def open_and_jump(browser: Browser, report: Path) -> tuple[float, float, float]:
    """Seconds until the first boards are drawn in a new tab, the tab's CPU time by then, and seconds to the last."""
    page = browser.new_page()
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable")
    start = time.perf_counter()
    page.goto(report.resolve().as_uri(), wait_until="commit")
    page.wait_for_selector("#boards canvas")
    opened = time.perf_counter() - start
    metrics = {metric["name"]: metric["value"] for metric in tools.send("Performance.getMetrics")["metrics"]}
    start = time.perf_counter()
    page.keyboard.press("End")
    page.wait_for_selector(f"#player[data-action='{page.get_attribute('#scrub', 'max')}']")
    jumped = time.perf_counter() - start
    page.close()
    return opened, metrics["ProcessTime"], jumped


def main(run: Path) -> None:
    start = time.process_time()
    report = write_report(run)
    size = report.stat().st_size
    print(f"{size:,} bytes, written in {time.process_time() - start:.1f} s of CPU")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        opens, cpu, jumps = zip(*(open_and_jump(browser, report) for _ in range(REPEATS)), strict=True)
    print(f"opens in {median(opens):.2f} s (slowest of {REPEATS}: {max(opens):.2f} s), with {median(cpu):.2f} s of CPU")
    print(f"End takes {median(jumps):.2f} s; the machine's load is {os.getloadavg()[0]:.1f}")
    if size >= MAX_BYTES or median(opens) >= MAX_SECONDS:
        sys.exit(f"a report should be under {MAX_BYTES:,} bytes and open within {MAX_SECONDS} s")


if __name__ == "__main__":
    typer.run(main)
