import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from click.testing import CliRunner

from es_psych_concepts import build
from es_psych_concepts.cli import main
from es_psych_concepts.pipes.llm import connection
from es_psych_concepts.workflows.llm.settings import LlmSettings

CONCEPTS = """\
id\tdomain\tparent\tname\tdefinition
sleep_disturbance\tsleep\t\talteración del sueño\tAny trouble with sleep.
insomnia\tsleep\tsleep_disturbance\tinsomnio\tTrouble falling or staying asleep.
hallucinations\tperception\t\talucinaciones\tPerceptions without an object.
depressed_mood\tmood\t\tánimo deprimido\tSadness.
"""
PATTERNS = "[insomnia]\ninsomnio | no ~dormir\n[hallucinations]\nalucinación\n[depressed_mood]\ntristeza | depresión\n"
NO_MODEL = {"@llm_models": "spacy.NoOp.v1"}


class FakeServer(ThreadingHTTPServer):
    """Answers with `answer(prompt)`: a text, an HTTP status, raw bytes, or fields of the response."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answer = lambda prompt: "no"
        self.bodies = []
        # What it tells of itself: a JSON object or an HTTP status, by path.
        self.pages = {}
        self.released = threading.Event()

    @property
    def prompts(self):
        return [body["messages"][0]["content"] for body in self.bodies]

    @property
    def notes(self):
        return [prompt.split("<note>\n")[1].split("\n</note>")[0] for prompt in self.prompts]

    def says(self, *answers):
        """These in turn, and the last one from then on."""
        waiting = list(answers)
        self.answer = lambda prompt: waiting.pop(0) if len(waiting) > 1 else waiting[0]

    def hang(self, prompt):
        self.released.wait(30)
        return "no"

    def handle_error(self, request, client_address):
        """A client that gave up has closed its connection."""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        page = self.server.pages.get(self.path, 404)
        self.reply(*((page, b"") if isinstance(page, int) else (200, json.dumps(page).encode())))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "messages" not in body:
            self.do_GET()
            return
        self.server.bodies.append(body | {"authorization": self.headers["Authorization"]})
        answer = self.server.answer(body["messages"][0]["content"])
        if not isinstance(answer, dict):
            answer = {{int: "status", bytes: "raw", str: "content"}[type(answer)]: answer}
        message = {"content": answer.get("content"), "refusal": answer.get("refusal")}
        completion = {
            "choices": [{"message": message, "finish_reason": answer.get("finish_reason", "stop")}],
            "usage": {"prompt_tokens": answer.get("prompt_tokens", 100), "completion_tokens": 10},
            "system_fingerprint": "fp_ollama" if "/api/ps" in self.server.pages else None,
        }
        self.reply(answer.get("status", 200), answer.get("raw", json.dumps(completion).encode()), answer.get("headers"))

    def reply(self, status, content, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *args):
        pass


def _serve():
    with FakeServer() as fake:
        threading.Thread(target=fake.serve_forever, args=(0.01,), daemon=True).start()
        yield fake
        fake.released.set()
        fake.shutdown()


server = pytest.fixture(_serve, name="server")
other_server = pytest.fixture(_serve, name="other_server")


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    """Stands in for the user's cache folder."""
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *args, **options: tmp_path / "cache")
    monkeypatch.setattr(connection, "FIRST_PAUSE", 0.001)
    return tmp_path / "cache"


@pytest.fixture
def no_network(monkeypatch):
    def refuse(*args, **options):
        pytest.fail("The network was touched.")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)


@pytest.fixture(scope="session")
def vocabulary(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vocabulary")
    (folder / "patterns").mkdir()
    (folder / "vocabulary.json").write_text('{"language": "es"}', encoding="utf-8")
    (folder / "concepts.tsv").write_text(CONCEPTS, encoding="utf-8")
    (folder / "patterns" / "all.txt").write_text(PATTERNS, encoding="utf-8")
    return str(folder)


@pytest.fixture(scope="session")
def small_pipeline(vocabulary):
    """Built once, since the cues take a moment to compile."""
    return build("llm", config={"vars.vocabulary": vocabulary})


@pytest.fixture
def configure(small_pipeline):
    def apply(task, **settings):
        small_pipeline.replace_pipe("llm", "llm", config={"task": {"@llm_tasks": "spacy.NoOp.v1"}, "model": NO_MODEL})
        LlmSettings(task=task, **settings).apply(small_pipeline)
        return small_pipeline

    return apply


@pytest.fixture
def llm(configure, server):
    """The pipeline with a task, on the fake server."""
    return lambda task="joint", **settings: configure(task, url=server.url, model="fake", **settings)


@pytest.fixture
def run():
    def invoke(*args):
        return CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)

    return invoke
