"""Ollama and llama.cpp on loopback, each with one thread and the smallest chat model."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx
import pytest
from tenacity import retry, stop_after_delay, wait_fixed

PROGRAMS = Path.home() / ".cache/es_psych_concepts-ci"
CONTEXT = 2048


class Ollama(NamedTuple):
    url: str
    home: Path

    @property
    def env(self):
        return {"PATH": os.environ["PATH"], "HOME": str(self.home), "OLLAMA_HOST": self.url, "OLLAMA_NO_CLOUD": "1"}

    def create(self, name, modelfile):
        with modelfile.open("a") as file:
            file.write(f"PARAMETER num_ctx {CONTEXT}\nPARAMETER num_thread 1\n")
        command = [PROGRAMS / "ollama/env/bin/ollama", "create", name, "-f", modelfile]
        subprocess.run(command, env=self.env, check=True, capture_output=True)


def free_port():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        return free.getsockname()[1]


@contextmanager
def serving(command, ready_url, log, env):
    with log.open("w") as file, subprocess.Popen(command, env=env, stdout=file, stderr=file) as process:
        try:
            wait = retry(stop=stop_after_delay(60), wait=wait_fixed(0.2))
            wait(lambda: httpx.get(ready_url, trust_env=False).raise_for_status())()
            yield
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def smol():
    return "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="session")
def ollama(tmp_path_factory, smol):
    """It has the model "smol"."""
    from huggingface_hub import snapshot_download

    server = Ollama(f"http://127.0.0.1:{free_port()}", home := tmp_path_factory.mktemp("ollama"))
    # A copy, because Ollama follows no link out of a model's folder.
    shutil.copytree(snapshot_download(smol, allow_patterns=["*.json", "model.safetensors"]), home / "smol")
    (home / "Modelfile").write_text("FROM ./smol\n")
    with serving([PROGRAMS / "ollama/env/bin/ollama", "serve"], server.url, home / "log", server.env):
        server.create("smol", home / "Modelfile")
        yield server


@pytest.fixture(scope="module")
def llama_cpp(ollama):
    """Its URL. Four slots share a context of 512 tokens, as they share any by default."""
    store = ollama.home / ".ollama/models"
    layers = json.loads(next(store.rglob("smol/latest")).read_text())["layers"]
    weights = store / "blobs" / max(layers, key=lambda layer: layer["size"])["digest"].replace(":", "-")
    options = [
        "--model",
        weights,
        "--ctx-size",
        "512",
        "--threads",
        "1",
        "--offline",
        "--port",
        str(port := free_port()),
    ]
    command, url = [PROGRAMS / "llama.cpp/env/bin/llama-server", *options], f"http://127.0.0.1:{port}"
    with serving(
        command, f"{url}/health", ollama.home / "llama.log", {"HOME": str(ollama.home), "OMP_NUM_THREADS": "1"}
    ):
        yield url
