"""Let in only the user's own browser, and only from the app's own pages."""

from hmac import compare_digest
from secrets import token_urlsafe

from flask import Flask, Response, g, request

from .pages import texts

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With "no-referrer", a browser would send "Origin: null" with the app's own forms.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self) -> None:
        self.key, self._cookie = token_urlsafe(24), token_urlsafe(24)
        self._ticket: str | None = None

    def ticket(self) -> str:
        """A key that works once."""
        self._ticket = token_urlsafe(24)
        return self._ticket

    def protect(self, app: Flask) -> None:
        app.before_request(self._admit)
        app.after_request(self._seal)

    def _admit(self) -> Response | None:
        port, host = request.environ["SERVER_PORT"], request.headers.get("Host", "").lower()
        # Under another name, a site that pointed its name at this machine would be the app's own origin.
        is_own_host = host in (f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost"))
        # To a browser, another port of this machine is the same site, and gets the cookie sent along.
        is_own_page = request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        is_own_page &= request.headers.get("Origin", f"http://{host}") == f"http://{host}"
        is_own_page &= request.headers.get("Referer", f"http://{host}/").startswith(f"http://{host}/")
        if is_own_host and is_own_page:
            g.has_key = self._takes(request.args.get("key", ""))
            if g.has_key or _same(request.cookies.get(_cookie_name(), ""), self._cookie):
                return None
        return Response(texts()("app.forbidden"), 403, mimetype="text/plain")

    def _takes(self, key: str) -> bool:
        if self._ticket and _same(key, self._ticket):
            self._ticket = None
            return True
        return _same(key, self.key)

    def _seal(self, response: Response) -> Response:
        response.headers.update(_HEADERS)
        if g.get("has_key"):
            response.set_cookie(_cookie_name(), self._cookie, httponly=True, samesite="Strict")
        return response


def _cookie_name() -> str:
    """Two cohorts may be open at once, and a browser shares cookies between ports."""
    return f"cohort_{request.environ['SERVER_PORT']}"


def _same(given: str, secret: str) -> bool:
    return compare_digest(given.encode(errors="replace"), secret.encode())
