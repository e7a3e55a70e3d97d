"""How quickly the page answers a move, alone and while another tab's opponent searches.

    python benchmarks/web.py

It plays whole four-player games against `greedy`, whose thinking takes microseconds, in headless
Chromium. Then it plays the hardest case to lay out: six seats on a small phone, with a hand that
grows because it takes every attack. A move's time runs from the click until the page has laid out
the new table. It needs the [web] extra, Playwright, and a `chromium` on the PATH. It fails if a
target is missed.
"""

import json
import os
import shutil
import subprocess
import sys
import threading
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
from playwright.sync_api import Page, sync_playwright

TARGET_MS = 100
GAMES = 2
SEARCHER = "ismcts:seconds=2"
FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)

PHONE: dict[str, Any] = {"viewport": {"width": 375, "height": 667}, "is_mobile": True}

# Makes the first legal move, or if `taking`, any take or pass.
# Returns each move's time, and its request's.
PLAY = """async (taking) => {
  const change = () => new Promise((done) => {
    const watcher = new MutationObserver(() => (watcher.disconnect(), done()));
    watcher.observe(document.getElementById("bout"), { childList: true });
  });
  const [moves, requests] = [[], []];
  const note = (list) => requests.push(...list.getEntries());
  new PerformanceObserver(note).observe({ type: "resource" });
  while (!document.querySelector(".result")) {
    const button = taking ? document.querySelector("#actions [data-move]") : null;
    const choice = button ?? document.querySelector(".legal, #actions [data-move]");
    const changed = change();
    const start = performance.now();
    choice?.click();
    await changed;
    document.body.getBoundingClientRect();
    if (choice) moves.push(performance.now() - start);
    // A person lets the cards settle before the next click.
    if (choice || document.querySelector(".legal, #actions [data-move]")) {
      await new Promise((done) => setTimeout(done, 400));
    }
  }
  return [moves, requests.filter((r) => r.name.endsWith("/move")).map((r) => r.duration)];
}"""


def post(url: str, body: dict[str, Any]) -> dict[str, Any]:
    request = Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})
    with build_opener(ProxyHandler({})).open(request) as reply:
        return json.load(reply)


def keep_searching(url: str, enough: threading.Event) -> None:
    key = ""
    while not enough.is_set():
        new = {"opponents": [SEARCHER], "rules": {"first_attacker": 1}, "replaces": key}
        key = post(f"{url}api/games", new)["key"]
        post(f"{url}api/games/{key}/advance", {"revision": 0})


def measure(page: Page, url: str, label: str, rules: dict[str, int], taking: bool = False) -> bool:
    moves, requests = [], []
    for _ in range(GAMES):
        key = post(f"{url}api/games", {"opponents": ["greedy"], "rules": rules})["key"]
        page.goto("about:blank")
        page.goto(f"{url}#game={key}")
        page.wait_for_selector(".plate")
        page.keyboard.press("Escape")  # The first game opens with "How to play".
        clicked, asked = page.evaluate(PLAY, taking)
        moves, requests = moves + clicked, requests + asked
    for name, times in (("click to table", moves), ("request alone", requests)):
        median, high, worst = np.percentile(times, [50, 95, 100])
        print(
            f"{label:16}{name:16}{len(times):4} moves: median {median:.0f} ms, "
            f"95% {high:.0f} ms, worst {worst:.0f} ms"
        )
    return bool(np.percentile(moves, 95) <= TARGET_MS)


def main() -> int:
    command = (
        f"-m durak_experiments play {SEARCHER} --web --port 0 --no-browser --seed 0 --pace 0.05"
    )
    with subprocess.Popen([sys.executable, *command.split()], stdout=subprocess.PIPE) as server:
        assert server.stdout
        try:
            url = server.stdout.readline().decode().strip()
            with sync_playwright() as driver:
                path = shutil.which("chromium")
                browser = driver.chromium.launch(executable_path=path, args=FLAGS.split())
                page, four = browser.new_page(), {"players": 4}
                met = [measure(page, url, "alone", four)]
                with browser.new_page(**PHONE) as phone:
                    met.append(measure(phone, url, "on a phone", {"players": 6, "deck": 52}, True))
                enough = threading.Event()
                searching = threading.Thread(target=keep_searching, args=(url, enough), daemon=True)
                searching.start()
                met.append(measure(page, url, "beside a search", four))
                enough.set()
                searching.join()
        finally:
            server.terminate()
    if hasattr(os, "getloadavg"):
        print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    print(f"target, 95% within {TARGET_MS} ms: {'met' if all(met) else 'missed'}")
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
