"""How smoothly the light table moves with many pieces, in Chromium without a GPU.

    python benchmarks/light_table.py STORE [--pieces 12] [--frames 120]

The pieces are the store's largest photographs of different shelfmarks. Each gesture sends one pointer event
a frame. CPU time is given for the page's own thread, and for all of Chromium, which here also draws. Unlike
the interval between frames, neither changes much with other load.
"""

import argparse
import math
import re
import shutil
import subprocess
import sys
import tempfile
import time

import numpy as np
from playwright.sync_api import sync_playwright

from gdask.store.location import Location
from gdask.store.manifest import Manifest
from gdask.web.selection import link

# Sends one event a frame to the table, along a path, and gives the frames' times.
GESTURE = """async ([kind, path]) => {
    const surface = document.querySelector("#table .openseadragon-canvas"), times = [];
    for (const [n, [clientX, clientY]] of path.entries()) {
        const at = {clientX, clientY, bubbles: true, cancelable: true, pointerType: "mouse", buttons: 1};
        surface.dispatchEvent(kind === "wheel"
            ? new WheelEvent(kind, {...at, deltaY: n % 40 < 20 ? -100 : 100})
            : new PointerEvent(kind, {...at, pointerId: 1}));
        times.push(await new Promise(requestAnimationFrame));
    }
    return times;
}"""


def largest(store, count):
    images = Manifest.require(Location.of(store)).images.query("status == 'ok'")
    images = images.assign(pixels=images["width"] * images["height"]).sort_values("pixels", ascending=False)
    chosen = images.drop_duplicates("shelfmark")[:count]
    print(f"{len(chosen)} pieces, from photographs of {chosen['pixels'].median() / 1e6:.1f} megapixels")
    return {"shelfmark": chosen["shelfmark"].tolist(), "leaf": chosen["leaf"].tolist()}


def report(page, address, frames):
    session = page.context.new_cdp_session(page)
    whole = page.context.browser.new_browser_cdp_session()
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def work():
        metrics = session.send("Performance.getMetrics")["metrics"]
        own = next(each["value"] for each in metrics if each["name"] == "TaskDuration")
        return np.array(
            [own, sum(each["cpuTime"] for each in whole.send("SystemInfo.getProcessInfo")["processInfo"])]
        )

    def middle(selector):
        box = page.locator(selector).first.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    started = time.perf_counter()
    page.goto(address)
    page.wait_for_selector("main[aria-busy=false]")
    print(f"Laid out after {time.perf_counter() - started:.1f} s")
    print(f"{'milliseconds a frame':22}{'own CPU':>8}{'all CPU':>8}{'median':>8}{'95%':>8}")
    for name, selector, kind in (
        ("dragging a piece", ".piece img", "pointermove"),
        ("turning it", ".handle", "pointermove"),
        ("panning", "#side", "pointermove"),
        ("zooming", "#table", "wheel"),
    ):
        page.wait_for_selector("main[aria-busy=false]")
        page.wait_for_load_state("networkidle")
        (x, y), turns = middle(selector), np.linspace(0, 4 * math.pi, frames)
        path = np.column_stack([x + 40 * np.sin(turns), y + 40 - 40 * np.cos(turns)]).tolist()
        page.mouse.move(x, y)
        page.mouse.down()
        pose = page.locator(".piece img").first.get_attribute
        before, still = work(), pose("style")
        intervals = np.diff(page.evaluate(GESTURE, [kind, path[: -frames // 8]]))
        own, everything = 1000 * (work() - before) / len(intervals)
        assert pose("style") != still, f"{name} moved nothing"
        page.mouse.up()
        print(
            f"{name:22}"
            + "".join(f"{each:8.1f}" for each in (own, everything, *np.percentile(intervals, [50, 95])))
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("store")
    parser.add_argument("--pieces", type=int, default=12)
    parser.add_argument("--frames", type=int, default=120)
    arguments = parser.parse_args()
    table = link("/table", **largest(arguments.store, arguments.pieces))
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        command = ["gdask", "serve", arguments.store, "--port", "0", "--verdicts", f"{folder}/verdicts"]
        with subprocess.Popen([sys.executable, "-m", *command], stderr=subprocess.PIPE, text=True) as server:
            try:
                site = re.search(r"http://127.0.0.1:\d+", server.stderr.readline())[0]
                browser = playwright.chromium.launch(
                    executable_path=shutil.which("chromium"), args=["--disable-gpu"]
                )
                page = browser.new_page(viewport={"width": 1366, "height": 768})
                page.set_default_timeout(300_000)
                report(page, site + table, arguments.frames)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
