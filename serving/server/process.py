"""Run the server until it is idle or told to stop."""

import contextlib
import json
import os
import secrets
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator

import uvicorn
from filelock import FileLock, Timeout

from ...store.errors import MemlensError, UsageError
from ...store.home import Home, write_atomically
from ...store.server_file import SERVER_FILE
from ...store.settings.file import load_settings


def serve(home: Home, port: int | None, announce: Callable[[str], None]) -> bool:
    """Return False at once if the home has a server already."""
    load_settings(home)
    home.require_known_format()
    home.create()
    try:
        # A server that was just told to stop may hold the lock for a moment more.
        lock = FileLock(home.root / "server.lock").acquire(timeout=0 if (home.root / SERVER_FILE).exists() else 3)
    except Timeout:
        return False
    with lock, _listening(home, port) as listener:
        _serve(home, listener, announce)
    return True


@contextlib.contextmanager
def _listening(home: Home, port: int | None) -> Iterator[socket.socket]:
    """The port of the last server is tried first, so that an open page finds the new one."""
    last = home.root / "server-port"
    wanted = port or (int(text) if last.exists() and (text := last.read_text()).isdigit() else 0)
    try:
        listener = socket.create_server(("127.0.0.1", wanted))
    except OSError:
        if port:
            raise UsageError(f"Port {port} is in use. Choose another with --port.") from None
        listener = socket.create_server(("127.0.0.1", 0))
    with listener:
        write_atomically(last, str(listener.getsockname()[1]))
        yield listener


def read_token(home: Home) -> str:
    """It lasts until its file is deleted."""
    path = home.root / "server-token"
    if not (path.exists() and path.read_text().strip()):
        write_atomically(path, secrets.token_urlsafe(32), mode=0o600)
    return path.read_text().strip()


def _serve(home: Home, listener: socket.socket, announce: Callable[[str], None]) -> None:
    # These take a second to import, which a second server for the home need not spend.
    from .api import build_app
    from .gatekeeper import Gatekeeper
    from .service import Service

    service, port, token = Service(home), listener.getsockname()[1], read_token(home)
    app = Gatekeeper(build_app(service), port, token, service.note_request)
    # Nothing is logged, since an address or an error can quote private text.
    server = uvicorn.Server(uvicorn.Config(app, log_level="critical", ws="none", timeout_graceful_shutdown=1))
    answering = threading.Thread(target=server.run, args=([listener],), daemon=True)
    signal.signal(signal.SIGTERM, lambda *_: service.stopping.set())

    def keep_warm() -> None:
        service.warm_up()
        service.watcher.start()
        while service.has_news.wait():
            service.catch_up()

    written: object = None
    try:
        answering.start()
        threading.Thread(target=keep_warm, daemon=True).start()
        announce(f"http://127.0.0.1:{port}")
        while answering.is_alive() and home.root.is_dir():
            # Settings that are being edited leave things as they were.
            with contextlib.suppress(MemlensError):
                settings = service.sessions.settings
                fields = {"port": port, "pid": os.getpid(), "token": token}
                fields["deadline_seconds"] = settings.hints.deadline_seconds
                if fields != written:
                    write_atomically(home.root / SERVER_FILE, json.dumps(written := fields), mode=0o600)
                is_idle = 0 < 60 * settings.serve.idle_minutes < time.monotonic() - service.last_request
                if is_idle and not service.watcher.state.is_running:
                    break
            if service.stopping.wait(0.25):
                break
    finally:
        (home.root / SERVER_FILE).unlink(missing_ok=True)
        server.should_exit = True
        service.watcher.stop()
        answering.join(3)
