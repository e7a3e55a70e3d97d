"""`Server`: a socket, and uvicorn on it."""

import errno
import socket

import uvicorn

from durak_env import SettingError, checks
from durak_experiments.table.web.guard import Guard
from durak_experiments.table.web.lobby import Lobby
from durak_experiments.table.web.routes import make_app


class Server:
    """Listens from the moment it is made, and answers while `run` runs."""

    def __init__(self, lobby: Lobby, host: str = "127.0.0.1", port: int = 0) -> None:
        config = uvicorn.Config(
            Guard(make_app(lobby), host),
            lifespan="off",
            ws="none",
            proxy_headers=False,
            log_level="warning",
            timeout_graceful_shutdown=1,
        )
        self._uvicorn = uvicorn.Server(config)
        self._socket = _listen(host, checks.integer("port", port, 0, 65535))
        name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        name = f"[{name}]" if ":" in name else name
        self.url = f"http://{name}:{self._socket.getsockname()[1]}/"

    def run(self) -> None:
        self._uvicorn.run([self._socket])

    def stop(self) -> None:
        """Make `run` return, from another thread."""
        self._uvicorn.should_exit = True

    def close(self) -> None:
        self._socket.close()


def _listen(host: str, port: int) -> socket.socket:
    if not isinstance(host, str) or not host.strip():
        raise SettingError(f"host must be an address, such as 127.0.0.1, not {host!r}")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SettingError(
                f"port {port} is in use; choose another with --port, or any free one with --port 0"
            ) from None
        raise SettingError(f"cannot listen: {error.strerror}; check --host and --port") from None
    # Otherwise a reply's body waits 40 ms for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener
