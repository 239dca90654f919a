import io
import os
import shutil
import socket
import subprocess
import tempfile
import unicodedata
from collections import Counter
from pathlib import Path

import pytest
import spacy


@pytest.fixture(scope="session")
def nlp():
    """The installed pipeline, shared by all tests: load another before changing it."""
    return spacy.load("es_psych_concepts")


@pytest.fixture(scope="session")
def postgres():
    """The address, with its password, of a real PostgreSQL that lives as long as the tests. For tests marked real."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    # The server refuses to run as root, and its user cannot enter pytest's folders.
    user = "postgres" if os.geteuid() == 0 else None
    password = "s3cret-Clave"
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "reader", "--pwfile", "password", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "-N")
        run("pg_ctl", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F", "start")
        try:
            yield f"postgresql+pg8000://reader:{password}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(scope="module")
def browser():
    """A real Chromium. For tests marked real."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium") or "chromium")


@pytest.fixture
def check_print(browser):
    """Checks that a page's tables fit a laptop, and that each row is whole in its A4 PDF. Gives the number of rows."""
    from pypdf import PdfReader

    def letters(text):
        return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text)))

    def check_print(path):
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.goto(path.as_uri())
        overflowing = "[...document.querySelectorAll('html, div')].some(e => e.scrollWidth > e.clientWidth + 1)"
        assert not page.evaluate(overflowing)
        rows = page.locator("tr").all_text_contents()
        printed = "".join(letters(each.extract_text()) for each in PdfReader(io.BytesIO(page.pdf(format="A4"))).pages)
        assert not [row for row, count in Counter(map(letters, rows)).items() if printed.count(row) < count]
        return len(rows)

    return check_print
