"""The loop through a real Label Studio, which .ci/install-label-studio installs, with a reviewer's clicks."""

import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from es_psych_concepts.gold import read_gold

pytestmark = pytest.mark.real

PROGRAM = Path.home() / ".cache/es_psych_concepts-ci/label-studio/bin/label-studio"
EMAIL, PASSWORD, TOKEN = "reviewer@example.org", "test-password", "testtoken"
NO_CALLS_HOME = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
}
WHERE = """([words]) => {
    const walker = document.createTreeWalker(document.querySelector(".note"), NodeFilter.SHOW_TEXT);
    while (walker.nextNode() && !walker.currentNode.data.includes(words));
    const range = new Range(), start = walker.currentNode.data.indexOf(words);
    range.setStart(walker.currentNode, start);
    range.setEnd(walker.currentNode, start + words.length);
    const boxes = [...range.getClientRects()], first = boxes[0], last = boxes.at(-1);
    return [[first.left + 1, first.top + first.height / 2], [last.right - 1, last.top + last.height / 2]];
}"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("label-studio")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [PROGRAM, "start", "--no-browser", "--internal-host", "127.0.0.1", "--port", str(port)]
    command += ["--username", EMAIL, "--password", PASSWORD, "--user-token", TOKEN, "--enable-legacy-api-token"]
    settings = NO_CALLS_HOME | {"LABEL_STUDIO_BASE_DATA_DIR": str(folder), "XDG_CONFIG_HOME": str(folder)}
    headers = {"Authorization": f"Token {TOKEN}"}
    with (
        (folder / "log.txt").open("w") as log,
        subprocess.Popen(command, env=os.environ | settings, stdout=log, stderr=log) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=120, trust_env=False) as client,
    ):
        try:
            deadline = time.monotonic() + 600
            while "Quit the server" not in (output := (folder / "log.txt").read_text()):
                assert process.poll() is None and time.monotonic() < deadline, output
                time.sleep(1)
            yield client
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def page(server):
    address = str(server.base_url)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=address, viewport={"width": 1600, "height": 900})
        page.set_default_timeout(120_000)
        # The server would fetch its tips from the internet.
        page.route(lambda url: not url.startswith(address) or "heidi-tips" in url, lambda route: route.abort())
        page.goto("/user/login/")
        page.fill("#email", EMAIL)
        page.fill("#password", PASSWORD)
        page.keyboard.press("Enter")
        page.wait_for_url(lambda url: "login" not in url, wait_until="commit")
        yield page


def start_labelling(server, page):
    """Make a project of the exported files, and open its first task."""
    config = Path("tasks.config.xml").read_text(encoding="utf-8")
    project = server.post("/api/projects/", json={"title": "Review", "label_config": config})
    assert project.is_success, project.text
    path = f"/projects/{project.json()['id']}"
    uploaded = server.post(f"/api{path}/import", files={"file": ("tasks.json", Path("tasks.json").read_bytes())})
    assert uploaded.is_success, uploaded.text
    page.goto(f"{path}/data?labeling=1")
    page.locator(".note .htx-highlight").first.wait_for()
    return f"/api{path}/export?exportType=JSON&download_all_tasks=true"


def press(page, button):
    with page.expect_response(lambda response: response.request.method == "POST" and "/annotations" in response.url):
        page.get_by_role("button", name=button).first.click()


def test_a_correction_made_in_the_browser_is_imported(server, page, run, texts, mentions, tmp_path):
    run("export notes.csv --format label-studio --out tasks.json", vocabulary=None)
    export = start_labelling(server, page)
    highlights = page.locator(".note .htx-highlight")
    assert highlights.all_text_contents() == ["alucinaciones", "insomnio"]
    assert "Proposed as negated: alucinaciones" in page.inner_text(".proposed")
    assert "<q>hoy</q>" in page.inner_text(".note")
    expect(page.locator(".concepts .lsf-label")).to_have_count(136)

    highlights.first.click()
    expect(page.locator("input[name=negated]")).to_be_checked()
    page.locator("input[name=historical]").check()
    page.screenshot(path=tmp_path / "flags.png")
    page.keyboard.press("Escape")

    page.get_by_placeholder("Find a concept").fill("ánimo depri")
    page.locator(".concepts").get_by_text("depressed_mood").click()
    start, end = page.evaluate(WHERE, ["ánimo  marchito"])
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=5)
    page.mouse.up()
    expect(highlights).to_have_count(3)
    page.screenshot(path=tmp_path / "added.png")
    press(page, "submit")
    page.locator(".note", has_text="anhedonia").wait_for()
    press(page, "skip")

    Path("back.json").write_bytes(server.get(export).content)
    assert "1 skipped, 1 unreviewed" in run("import back.json --out gold.jsonl", vocabulary=None)
    [note] = read_gold(Path("gold.jsonl"))
    assert (note.id, note.patient_id, note.text) == ("007", "p007", texts["007"])
    assert mentions(note) == [
        ("alucinaciones", "hallucinations", "negated", "historical"),
        ("insomnio", "insomnia"),
        ("ánimo  marchito", "depressed_mood"),
    ]


def test_decisions_on_passages_are_imported(server, page, run, tmp_path):
    run("export notes.csv --passages --format label-studio --out tasks.json")
    export = start_labelling(server, page)
    expect(page.get_by_role("checkbox", name="insomnio")).to_be_checked()
    page.get_by_role("checkbox", name="alucinaciones").check()
    page.screenshot(path=tmp_path / "passages.png")
    press(page, "submit")
    Path("back.json").write_bytes(server.get(export).content)
    run("import back.json --out decisions.jsonl")
    [note] = read_gold(Path("decisions.jsonl"))
    assert note.labels == {"affirmed": ("hallucinations", "insomnia")}
