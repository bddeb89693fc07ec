"""The server, and what it asks of every request."""

import secrets
import signal
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment
from wsgiref.util import shift_path_info

from werkzeug.exceptions import Forbidden
from werkzeug.serving import WSGIRequestHandler, make_server

from retest.errors import RefusalError
from retest.page.folder import Folder
from retest.page.views import Page
from retest.page.work import from_folder

HOST = "127.0.0.1"


class _Unlogged(WSGIRequestHandler):
    def log(self, *_: Any) -> None:
        """Every address holds the token."""


def guarded(app: WSGIApplication, token: str) -> WSGIApplication:
    """Other sites and other users of the machine can reach the port, but they lack the token."""

    def answer(environ: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        host = f"{HOST}:{environ['SERVER_PORT']}".removesuffix(":80")
        origin = environ.get("HTTP_ORIGIN")
        is_ours = (
            secrets.compare_digest((shift_path_info(environ) or "").encode(), token.encode())
            and environ.get("HTTP_HOST") == host
            and (origin == f"http://{host}" or (origin is None and environ["REQUEST_METHOD"] == "GET"))
        )
        return (app if is_ours else Forbidden("Use the whole address that 'retest open' printed."))(
            environ, respond
        )

    return answer


def serve(root: Path, file: Path | None, port: int, announce: Callable[[str], None]) -> None:
    """Until it is interrupted. `announce` gets the address once the port is open."""
    page, token = Page(Folder(root.resolve())), secrets.token_urlsafe(24)
    first = f"{page.keep(from_folder(page.folder, file.parent.resolve() / file.name))}/data" if file else ""
    try:
        server = make_server(HOST, port, guarded(page.app, token), threaded=True, request_handler=_Unlogged)
    except SystemExit:  # It has said why.
        raise RefusalError("Leave out --port to take a free one.") from None
    for name in {"SIGTERM", "SIGHUP", "SIGBREAK"} & set(dir(signal)):
        signal.signal(getattr(signal, name), signal.default_int_handler)
    try:
        announce(f"http://{HOST}:{server.port}/{token}/{first}")
        server.serve_forever()
    finally:
        for job in list(page.jobs.values()):
            job.cancel()
