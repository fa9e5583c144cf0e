import shutil
import signal

import pytest
import requests

TOKEN = "a secret, long enough & odd"


@pytest.fixture
def page(command, request, monkeypatch):
    monkeypatch.setenv("ACTIVEVISION_TOKEN", getattr(request, "param", ""))
    with command(
        "run", "watch", "--scenario", "moved", "--rig", "ptz", "--view", "0", background=True
    ) as run:
        try:
            while not (line := run.stderr.readline()).startswith("Live page"):
                assert line
            yield line.split()[-1]
        finally:
            run.send_signal(signal.SIGINT)
            errors = run.communicate(timeout=60)[1]
    assert run.returncode == 130 and "Traceback" not in errors


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
@pytest.mark.parametrize("page", [TOKEN], indirect=True)
def test_a_person_asks_for_an_object_and_clicks_to_look(page, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    assert requests.get(page + "state", timeout=30).status_code == 401
    with playwright.sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.set_default_timeout(90_000)
        tab.goto(f"{page}?token={requests.utils.quote(TOKEN)}")
        for target, answer in (("<b>x</b>", "unknown target '<b>x</b>'"), ("hammer", "Found hammer")):
            tab.get_by_label("Object to find").fill(target)
            tab.get_by_role("button").click()
            tab.get_by_text(answer).wait_for()
        tab.locator("#panorama").wait_for()
        tab.screenshot(path=tmp_path / "page.png", full_page=True)
        before = tab.locator("figcaption").inner_text()
        tab.locator("#cameras img").click(position={"x": 20, "y": 20})
        tab.get_by_text("the gaze is yours").wait_for()
        playwright.expect(tab.locator("figcaption")).not_to_have_text(before, timeout=30_000)


def test_other_sites_can_neither_read_nor_drive_it(page):
    def status(path, **options):
        return requests.request(
            "POST" if path == "find" else "GET", page + path, timeout=30, **options
        ).status_code

    assert status("state") == 200 and status("find", json={}) == 400
    assert status("state", headers={"Host": "elsewhere.invalid"}) == 403
    assert status("find", json={"target": "hammer"}, headers={"Origin": "http://elsewhere.invalid"}) == 403
    assert status("camera/0", headers={"Sec-Fetch-Site": "cross-site"}) == 403
    assert status("find", data='{"target": "hammer"}') == 415


def test_serving_beyond_loopback_needs_a_token(command, monkeypatch):
    monkeypatch.delenv("ACTIVEVISION_TOKEN", raising=False)
    done = command("run", "watch", "--view", "--listen", "camera-host.invalid")
    assert done.returncode == 2 and "ACTIVEVISION_TOKEN" in done.stderr
