import os
import shutil
import socket
import subprocess
import tempfile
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
