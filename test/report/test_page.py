import html
import json
import os
import re
import shutil
import subprocess

import pytest
from support import field

NAME = "<img src=x onerror=alert(1)> & 茶"
FRAME = "</script><b id=injected>"
CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), ""
)
# Uses the page as a person would, and writes what it sees into the title.
VISIT = """<script>
addEventListener("load", async () => {
  const all = (query) => [...document.querySelectorAll(query)];
  const text = (query) => all(query).map((node) => node.textContent).join("|");
  const click = (query) => all(query).at(-1).dispatchEvent(new MouseEvent("click"));
  const seen = { errors, heading: text("h1"), page: document.body.innerText };
  seen.firstFrame = text("#frame-title");
  click("#film button");
  seen.lastFrame = text("#frame-title");
  click("#picture rect.rejected");
  seen.rejected = text("#verdict, #meaning");
  click("#picture rect.weak");
  seen.weak = text("#verdict");
  click("#picture rect.picked");
  seen.picked = text("#verdict, #meaning, #facts td");
  seen.steps = text("#steps figcaption");
  const color = all("#picture image")[0].getAttribute("href");
  dispatchEvent(new KeyboardEvent("keydown", { key: "d" }));
  seen.showsDepth = all("#picture image")[0].getAttribute("href") !== color;
  all("#outcomes button")[0].click();
  seen.pickedBoxesOnceHidden = all("#picture rect.picked").length;
  seen.filmWidths = all("#film img").map((image) => image.naturalWidth);
  seen.timelinePaths = all("#timeline path").map((path) => path.getAttribute("d"));
  const map = all("#map")[0];
  const drawn = map.getContext("2d").getImageData(0, 0, map.width, map.height);
  const pixels = new Uint32Array(drawn.data.buffer);
  seen.targetPixels = pixels.filter((pixel) => pixel === 0xff4a8022).length;
  seen.injected = all("#injected, img[onerror]").length;
  seen.requests = performance.getEntriesByType("resource").map((entry) => entry.name);
  document.title = JSON.stringify(seen);
});
</script>"""
WATCH = "<script>const errors = []; onerror = (message) => errors.push(message);</script>"


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("no Chromium is on PATH")
    folder = tmp_path_factory.mktemp("page")
    bag = field.write_bag(folder / "a.mcap", field.frames(), FRAME).rename(folder / f"{NAME}.mcap")
    with pytest.MonkeyPatch.context() as monkeypatch:
        field.use_truth_detector(monkeypatch)
        field.run("replay", bag, "--out", folder / "out", "--target-frame", FRAME, "--samples=3")
    page = (folder / "out" / "report.html").read_text("utf-8")
    (folder / "alone.html").write_text(page.replace("<body>", "<body>" + WATCH) + VISIT, "utf-8")
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync", "dump-dom"]
    flags += ["disable-background-networking", "disable-component-update", "window-size=1300,900"]
    flags += [f"user-data-dir={folder / 'profile'}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("no-sandbox")
    command = [CHROMIUM, *(f"--{flag}" for flag in flags), (folder / "alone.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, check=True, timeout=240).stdout.decode()
    return json.loads(html.unescape(re.search("<title>(.*?)</title>", shown)[1]))


def test_it_opens_alone_with_every_part(seen):
    assert seen["errors"] == seen["requests"] == []
    for part in ("picks a frame", "Time by stage", "at_border", "The row from above", "ab" * 32):
        assert part in seen["page"]
    assert seen["filmWidths"] == [field.frames()[0].color.shape[1]] * 3
    assert seen["timelinePaths"][0].count("L") == field.FRAME_COUNT - 1
    assert seen["targetPixels"] > 50


def test_a_chosen_shoot_shows_its_steps_and_its_fate(seen):
    assert seen["steps"] == "1. crop|2. depth band|3. Otsu mask|4. contour|5. point"
    assert re.match(r"Picked\|(Offered as target|Target) #\d", seen["picked"])
    assert re.match(r"Rejected: \w+\|\w+ ", seen["rejected"])
    assert seen["weak"] == "Below min_score"


def test_the_controls_work(seen):
    assert seen["firstFrame"] != seen["lastFrame"]
    assert seen["showsDepth"] and seen["pickedBoxesOnceHidden"] == 0


def test_names_stay_text(seen):
    assert seen["heading"] == f"{NAME}.mcap"
    assert FRAME in seen["picked"] and seen["injected"] == 0
