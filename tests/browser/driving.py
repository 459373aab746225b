"""Starting a dashboard and using it in Chromium. It waits for what is on the screen, never for a set time."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from urllib.parse import parse_qs, urlencode, urlsplit

from playwright.sync_api import expect

from tests.browser.chromium import installed

PATIENCE_S = 90
WEBGL = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
ARGUMENTS = [
    "--disable-background-networking",
    "--disable-component-update",
    # A request for any other host is noted by the Visitor, and then goes nowhere.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
]


def launch(playwright, *, maps=True):
    """Maps need WebGL, and without a graphics card that makes every frame dear."""
    drawing = WEBGL if maps else ["--disable-gpu", "--disable-software-rasterizer"]
    return playwright.chromium.launch(executable_path=installed(), args=[*drawing, *ARGUMENTS])


def drop_zone(page):
    """The uploader that takes several files. A hidden one for a single profile is sometimes drawn before it."""
    return page.locator("input[type=file][multiple]")


class Server:
    """`blackspot serve` on a free loopback port, for the length of a `with` block."""

    def __init__(self, workspace, *, tiles="off", command=(sys.executable, "-m", "blackspot"), folder=None, **env):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._command = [*command, "serve", "--port", str(self.port), "--tiles", tiles, "--workspace", str(workspace)]
        self._options = {"cwd": folder or workspace, "env": os.environ | {"STREAMLIT_SERVER_HEADLESS": "true"} | env}

    def __enter__(self):
        self._log = tempfile.TemporaryFile("w+")
        self._process = subprocess.Popen(self._command, stdout=self._log, stderr=self._log, **self._options)
        deadline = time.monotonic() + PATIENCE_S
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                socket.create_connection(("127.0.0.1", self.port)).close()
                return self
            except OSError:
                time.sleep(0.05)
        self.__exit__()
        raise AssertionError("The dashboard did not start")

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        with self._log:
            self._log.seek(0)
            print(self._log.read())  # pytest shows it if the test failed


class Visitor:
    """One tab at 1366×768, which notes every address that it asks for."""

    def __init__(self, browser, url, *, height=768):
        self.url, self.requests = url, []
        self._context = browser.new_context(viewport={"width": 1366, "height": height})
        self._context.set_default_timeout(PATIENCE_S * 1000)
        self._context.on("request", lambda request: self.requests.append(request.url))
        self.page = self._context.new_page()
        self.page.on("websocket", lambda connection: self.requests.append(connection.url))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._context.close()

    @property
    def outside_requests(self):
        networked = [url for url in self.requests if url.startswith(("http", "ws"))]
        return [url for url in networked if urlsplit(url).hostname not in ("127.0.0.1", "localhost")]

    @property
    def query(self):
        return parse_qs(urlsplit(self.page.evaluate("location.href")).query)

    def open(self, path="", **query):
        self.page.goto(f"{self.url}/{path}?{urlencode(query, doseq=True)}".rstrip("?"))
        self.page.wait_for_selector("h1, [data-testid=stAlert]")
        self.settle()

    def settle(self):
        """Waits for the run under way to end. First wait for something that shows that it has begun."""
        self.page.wait_for_selector("[data-testid=stApp][data-test-script-state=notRunning]")

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()
        self.settle()

    def choose(self, label, option):
        """Picks from a select box or a multiple choice."""
        box = self.page.get_by_role("combobox", name=label, exact=True)
        box.scroll_into_view_if_needed()
        # Scrolling closes an open list, and the browser reports it only with the next frame.
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        box.click()
        self.page.get_by_role("option", name=option, exact=True).click()
        self.page.keyboard.press("Tab")  # closes the list; Escape would empty a select box

    def go_to(self, title):
        self.page.get_by_role("link", name=title, exact=True).first.click()
        expect(self.page.get_by_role("heading", name=title, level=1)).to_be_visible()
        self.settle()
