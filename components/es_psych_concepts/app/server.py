"""Put the app together, and serve it to this machine alone."""

import logging
import sqlite3
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import waitress
from flask import Flask, Response, send_from_directory
from werkzeug.exceptions import HTTPException

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.io.pages import STATIC
from es_psych_concepts.workflows.chart_review.deciding import Refused

from . import adding, deciding, exploring, groups, pages, progress, tables, validating
from .guard import Guard
from .workspace import Workspace

LOOPBACK = "127.0.0.1"
MAX_UPLOAD_BYTES, MAX_UPLOADED_FILES = 16 * 2**30, 500
_OWN_STATIC = Path(__file__).parent / "static"

logger = logging.getLogger(__name__)


def create_app(workspace: Workspace, guard: Guard) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_FORM_PARTS"] = MAX_UPLOADED_FILES
    app.extensions["workspace"] = workspace
    guard.protect(app)
    for part in (pages, progress, exploring, deciding, groups, validating, adding, tables):
        app.register_blueprint(part.views)
    app.add_url_rule("/static/<name>", "static", _static)
    app.register_error_handler(Exception, _explain)
    return app


def _static(name: str) -> Response:
    # Windows' registry may give a script the wrong type, which the browser would then refuse.
    kind = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}.get(Path(name).suffix)
    return send_from_directory(STATIC if name.startswith("pages.") else _OWN_STATIC, name, mimetype=kind)


def _explain(error: Exception) -> Any:
    t = pages.texts()
    if isinstance(error, HTTPException):
        return pages.problem(t("app.too_large" if error.code == 413 else "app.not_found"), error.code or 400)
    if isinstance(error, OverflowError):  # a number in the address that SQLite cannot hold
        return pages.problem(t("app.not_found"), 404)
    if isinstance(error, Refused):
        return pages.problem(t(str(error)), 409)
    if getattr(error.__context__, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY:
        return pages.problem(t("app.busy"), 503)
    if isinstance(error, UserError | OSError):
        return pages.problem(t("app.cannot"), 409, str(error))
    # The error's message may quote a note.
    logger.error("%s in the app:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return pages.problem(t("app.fault"), 500)


class Server:
    """It listens from the moment that it is made. With port 0, the system chooses a free one."""

    def __init__(self, workspace: Workspace, port: int) -> None:
        self._guard = Guard()
        # A page's few requests wait their turn, which is worth no warning.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        try:
            self._server = waitress.create_server(
                create_app(workspace, self._guard), host=LOOPBACK, port=port, max_request_body_size=MAX_UPLOAD_BYTES
            )
        except OSError as error:
            raise UserError(f"Port {port} cannot be used ({error.strerror}). Give another, or no --port.") from None
        self._origin = f"http://{LOOPBACK}:{self._server.effective_port}"

    @property
    def address(self) -> str:
        return f"{self._origin}/?key={self._guard.key}"

    def address_for_one_visit(self) -> str:
        """For a browser's command line, which other users of the machine can read."""
        return f"{self._origin}/?key={self._guard.ticket()}"

    def run(self) -> None:
        """Until Ctrl-C."""
        self._server.run()


@contextmanager
def serving(path: Path, port: int = 0) -> Iterator[Server]:
    with Workspace(path) as workspace:
        yield Server(workspace, port)
