"""Starting the dashboard, and keeping it to this computer: crash records are personal data."""

import ipaddress
import socket
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from blackspot.errors import ChoiceError
from blackspot.shipped import APP_FOLDER

USUAL_PORTS = range(8501, 8600)
_FORWARDING = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_REFUSAL = "Blackspot has no sign-in, so it only answers a browser on its own computer, at http://localhost."


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class LoopbackOnly:
    """Refuses other computers, proxies, and other sites' pages in this computer's browser, however it was started."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or _is_local(scope):
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await PlainTextResponse(_REFUSAL, status_code=403)(scope, receive, send)


def _is_local(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    try:
        hosts = [urlsplit(url).hostname for url in (f"//{headers.get('host', '')}", *headers.getlist("origin"))]
    except ValueError:
        return False
    client = scope.get("client") or ("",)
    return all(map(is_loopback, [client[0], *hosts])) and not any(name in headers for name in _FORWARDING)


def free_port(address: str, wanted: int | None) -> int:
    if not is_loopback(address):
        raise ChoiceError(f"{address} is not a loopback address. {_REFUSAL} Leave out --address.")
    for port in [wanted] if wanted else USUAL_PORTS:
        try:
            socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET).close()
        except OSError:
            continue
        return port
    raise ChoiceError(f"Port {wanted or USUAL_PORTS[0]} is in use or not allowed. Choose another with --port.")


def serve(address: str, port: int, *, quiet: bool) -> None:
    """Runs until it is stopped. Streamlit reads the configuration that lies beside the script."""
    from streamlit.web import cli

    options = ["--server.address", address, "--server.port", str(port), "--logger.hideWelcomeMessage", str(quiet)]
    cli.main(["run", str(APP_FOLDER / "streamlit_app.py"), *options], prog_name="blackspot")
