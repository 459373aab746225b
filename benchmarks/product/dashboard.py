"""A real server, and sessions that speak its WebSocket protocol as a browser does, without drawing anything."""

import sys
import time
from contextlib import ExitStack, redirect_stdout
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import urlencode

from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from tests.browser.driving import Server

PATIENCE_S = 300


class Dashboard(Server):
    @property
    def pid(self) -> int:
        return self._process.pid

    def __exit__(self, *_: object) -> None:
        with redirect_stdout(sys.stderr):
            super().__exit__()


@dataclass
class Screen:
    """What one run of a page sent. `pages` maps every page's address to its title, and `tabs` a label to its widget.

    `arrived_s` has the seconds until the first element of each kind, under Streamlit's name for it.
    """

    seconds: float = 0
    arrived_s: dict[str, float] = field(default_factory=dict)
    pages: dict[str, str] = field(default_factory=dict)
    tabs: dict[str, str] = field(default_factory=dict)
    metrics: dict[str, str] = field(default_factory=dict)
    text: str = ""
    fault: str = ""
    _closed_tabs: dict[tuple[int, ...], tuple[str, int]] = field(default_factory=dict)

    def read(self, message: ForwardMsg) -> None:
        element, block = message.delta.new_element, message.delta.add_block
        *parent, position = path = tuple(message.metadata.delta_path) or (0,)
        for page in message.navigation.app_pages:
            self.pages[page.url_pathname] = page.page_name
        if block.tab_container.id:
            self._closed_tabs[path] = block.tab_container.id, block.tab_container.default_tab_index
        if block.HasField("tab") and (owner := self._closed_tabs.get(tuple(parent))) and position != owner[1]:
            self.tabs[block.tab.label] = owner[0]
        if element.HasField("metric"):
            self.metrics[element.metric.label] = element.metric.body
        self.text += element.markdown.body
        if element.HasField("exception") or message.HasField("page_not_found"):
            self.fault = "failed"
        elif element.alert.format == Alert.ERROR:
            self.fault = self.fault or "refused"


class Session:
    def __init__(self, dashboard: Dashboard) -> None:
        self._open = ExitStack()
        address = f"ws://127.0.0.1:{dashboard.port}/_stcore/stream"
        options = {"subprotocols": ["streamlit"], "max_size": None, "ping_interval": None, "proxy": None}
        self._socket = self._open.enter_context(connect(address, origin=dashboard.url, **options))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def open(
        self, page: str, query: dict[str, object], *, tab: tuple[str, str] | None = None, until: str = ""
    ) -> Screen:
        """Waits for the page to finish, or for the words `until`. A `tab` is its label and its widget."""
        request, screen, begun = BackMsg(), Screen(), False
        request.rerun_script.page_name, request.rerun_script.query_string = page, urlencode(query, doseq=True)
        if tab:
            request.rerun_script.widget_states.widgets.add(id=tab[1], string_value=tab[0])
        start = time.perf_counter()
        self._socket.send(request.SerializeToString())
        while not (until and until in screen.text):
            message = ForwardMsg.FromString(self._socket.recv(timeout=PATIENCE_S))
            if not (begun := begun or message.HasField("new_session")):
                continue  # left over from a run that was not waited for
            screen.read(message)
            if kind := message.delta.new_element.WhichOneof("type"):
                screen.arrived_s.setdefault(kind, time.perf_counter() - start)
            if message.HasField("script_finished") and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                break
        screen.seconds = time.perf_counter() - start
        return screen
