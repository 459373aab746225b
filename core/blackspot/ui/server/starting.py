"""Starting the dashboard."""

import os
import socket
import sys
import threading
import webbrowser

from blackspot.errors import ChoiceError
from blackspot.shipped import APP_FOLDER
from blackspot.ui.server import sign_in
from blackspot.ui.server.loopback import is_loopback

USUAL_PORTS = range(8501, 8600)


def listen(address: str, wanted: int | None) -> socket.socket:
    """Take the port. A browser can start, and ask for the page, while Streamlit is still being imported."""
    if sign_in.settings() is None and not is_loopback(address):
        raise ChoiceError(f"{address} is not a loopback address. {sign_in.NO_SIGN_IN} Or leave out --address.")
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    both = family == socket.AF_INET6 and socket.has_dualstack_ipv6()
    problem = ""
    for port in [wanted] if wanted else USUAL_PORTS:
        try:
            return socket.create_server((address, port), family=family, dualstack_ipv6=both)
        except OSError as error:
            problem = "" if is_loopback(address) else f" Check --address too: {error.strerror}."
    raise ChoiceError(f"Port {wanted or USUAL_PORTS[0]} is in use or not allowed. Choose another with --port.{problem}")


def open_browser(address: str, port: int) -> None:
    """Only for someone at a terminal on a desktop. With no desktop, a text browser would take the terminal over."""
    has_desktop = sys.platform in ("win32", "darwin") or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if has_desktop and sys.stdout and sys.stdout.isatty():
        url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
        # Some browsers' commands return only when their window is closed.
        threading.Thread(target=webbrowser.open, args=(url,), name="browser", daemon=True).start()


def serve(listener: socket.socket, address: str, *, quiet: bool) -> None:
    """Run the dashboard until it is stopped. Streamlit reads the configuration that lies beside the script."""
    from streamlit.web import cli
    from streamlit.web.server.starlette import starlette_server

    starlette_server._bind_socket = lambda *_: listener
    options = {"server.address": address, "server.port": listener.getsockname()[1], "logger.hideWelcomeMessage": quiet}
    if sign_in.settings():  # the address that Streamlit would print is not the one to use
        options |= {"logger.hideWelcomeMessage": True, "server.headless": True}
    else:
        options |= {"browser.serverAddress": address}
    flags = [f"--{name}={value}" for name, value in options.items()]
    cli.main(["run", str(APP_FOLDER / "streamlit_app.py"), *flags], prog_name="blackspot")
