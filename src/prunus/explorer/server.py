"""The local server, and what it refuses."""

import contextlib
import io
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from importlib.resources import files
from typing import Any

import flask
import msgspec
from werkzeug.serving import WSGIRequestHandler, make_server

from prunus.common.atomic import PathLike
from prunus.common.messages import InputError
from prunus.data.roles import Roles
from prunus.explorer.page import templates
from prunus.explorer.session import Action, Session
from prunus.explorer.setup import Source
from prunus.explorer.state import State
from prunus.model.saving import model_file, trim
from prunus.pruning.resize import sizes_of
from prunus.views.exports.sql import to_sql
from prunus.views.pictures.scene import to_svg
from prunus.views.pictures.tree import tree_scene

HOST = "127.0.0.1"
_PATIENCE = 0.4  # seconds that a request waits for an action, before it reports progress instead
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'unsafe-inline'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _QuietHandler(WSGIRequestHandler):
    def log(self, *arguments: Any) -> None:
        """Log nothing, since a log of the requests would repeat the token."""


def _download(state: State, name: str, dialect: str) -> str | bytes | None:
    if not (work := state.work):
        return None
    makers: dict[str, Callable[[], str | bytes | None]] = {
        "tree.json": lambda: model_file(*trim(work.model, sizes_of(work.model))),
        "tree.sql": lambda: to_sql(work.model, "your_table", dialect),
        "tree.svg": lambda: to_svg(tree_scene(work.model)),
        "tree.py": work.script,
        "report.html": lambda: state.report,
    }
    return makers[name]() if name in makers else None


class Explorer:
    """A page that is being served.

    Attributes
    ----------
    url : str
        The page's address. It holds the token, without which the server answers nothing.
    """

    def __init__(self, source: Source, roles: Roles, output: PathLike | None, port: int) -> None:
        self.session, self._closed = Session(source, roles, output), threading.Event()
        self._token, self._pass = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        app = self._app()
        with socket.create_server((HOST, port)) as listener:  # Werkzeug would exit on a busy port
            self._port = listener.getsockname()[1]
            self._server = make_server(
                HOST, self._port, app, True, request_handler=_QuietHandler, fd=listener.fileno()
            )
        self.url = f"http://{HOST}:{self._port}/?token={self._token}"
        threading.Thread(target=self._server.serve_forever, args=(0.1,), daemon=True).start()

    @property
    def model(self) -> Any:
        """The tree as it now stands, as a fitted estimator; None before the start."""
        from prunus.estimators.loading import estimator_of

        return estimator_of(work.model) if (work := self.session.state.work) else None

    @property
    def script(self) -> str:
        """The Python script that repeats the work so far; empty before the start."""
        return work.script() if (work := self.session.state.work) else ""

    def open(self) -> None:
        """Open the page in the browser.

        Other users can read a command line, so the browser gets a one-time pass, not the token.
        """
        address = f"http://{HOST}:{self._port}/?pass={self._pass}"
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    def wait(self) -> None:
        """Block until Finish is pressed on the page, or Ctrl-C here, and then stop serving."""
        with contextlib.suppress(KeyboardInterrupt):
            while not self._closed.wait(0.2):
                pass
        self.close()

    def close(self) -> None:
        """Stop serving the page. `model` and `script` stay available."""
        self.session.cancel()
        self._server.shutdown()
        self._closed.set()

    def _guard(self) -> Any:
        request, hosts = flask.request, (f"{HOST}:{self._port}", f"localhost:{self._port}")
        host = request.headers.get("Host")
        if host not in hosts or request.headers.get("Origin") not in (None, f"http://{host}"):
            return "prunus answers only its own page, on this machine.", 403

        def matches(name: str, secret: str) -> bool:
            return secrets.compare_digest(request.args.get(name, "").encode(), secret.encode())

        if matches("pass", self._pass):  # it works once
            self._pass = secrets.token_urlsafe(24)
            return flask.redirect(self.url)
        if not matches("token", self._token):
            return "Open the address that prunus printed, with its token.", 403
        return None

    def _view(self) -> Any:
        session = self.session
        if (job := session.job) and not job.ended.wait(_PATIENCE):
            return {"busy": {"label": job.label, "done": job.done, "total": job.total}}
        return {**session.view._asdict(), "error": session.error}

    def _act(self) -> Any:
        try:
            action = msgspec.json.decode(flask.request.get_data(), type=Action)
        except msgspec.DecodeError as problem:
            return f"That is no action: {problem}", 400
        if action.name == "finish":
            response = flask.make_response({"finished": True})
            response.call_on_close(self.close)
            return response
        if action.name == "cancel":
            self.session.cancel()
        else:
            self.session.begin(action)
        return self._view()

    def _send(self, name: str) -> Any:
        dialect = flask.request.args.get("dialect", "duckdb")
        try:
            content = _download(self.session.state, name, dialect)
        except InputError as problem:
            return str(problem), 400
        if content is None:
            return "There is no such file.", 404
        stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
        return flask.send_file(stream, as_attachment=True, download_name=name)

    def _app(self) -> flask.Flask:
        app = flask.Flask(__name__, static_folder=None)
        app.config["MAX_CONTENT_LENGTH"] = 2**21
        app.before_request(self._guard)
        script = files("prunus.explorer").joinpath("templates", "explore.js").read_bytes()
        shell = templates().get_template("shell.html").render(token=self._token)
        app.add_url_rule("/", "shell", lambda: shell)
        app.add_url_rule(
            "/explore.js", "script", lambda: flask.Response(script, mimetype="text/javascript")
        )
        app.add_url_rule("/view", "view", self._view)
        app.add_url_rule("/act", "act", self._act, methods=["POST"])
        app.add_url_rule("/download/<name>", "download", self._send)

        @app.after_request
        def protect(response: flask.Response) -> flask.Response:
            response.headers.update(_HEADERS)
            if response.status_code >= 400:  # a message may repeat the request
                response.mimetype = "text/plain"
            return response

        return app
