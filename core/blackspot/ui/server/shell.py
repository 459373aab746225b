"""The HTML that every page starts from: Streamlit's own, with our style and the scripts that a page will need."""

import re
from pathlib import Path

import streamlit as st
from starlette.responses import FileResponse, HTMLResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from blackspot.ui.server.head_start import put_off

_STATIC = Path(st.__file__).parent / "static"
_PAGE = re.compile(r"/(?!oauth2callback$)[\w-]*", re.ASCII)
_IMPORT = re.compile(rb'(?:from|import)"\./([^"]+)"')
_IMPORTS_WITHIN = 4096  # bytes from the start of a script
# Narrow margins, and still placeholders: with no graphics card, their pulsing takes the processor from the page.
# Two rows keep their height while they wait for their scripts, or all below them would jump.
# Sent by a page, this would apply only after all else had been laid out.
_STYLE = """<style>#root [data-testid=stMainBlockContainer] { padding-inline: 2rem }
#root [data-testid=stMainBlockContainer] h1 { padding-top: 0.2rem }
#root [data-testid=stSkeleton], #root [data-testid=stAppSkeleton] * { animation: none }
#root .st-key-totals { min-height: 6rem }
#root .st-key-synthetic [data-testid=stSkeleton] { height: 1rem }</style>"""
# Streamlit would fetch the script for a kind of element only when the first had arrived, and show them kind by kind.
_SIDEBAR = ("Selectbox", "TextInput", "Button", "Slider", "ButtonGroup", "Multiselect", "DateInput")
_OVERVIEW = ("PlotlyChart", "Metric", "PageLink", "Checkbox")


class Shell:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        FileResponse.chunk_size = 2**23  # each piece of a script is read in a thread, which has to wait for its turn
        links = "".join(
            f'<link rel="modulepreload" href="./static/js/{name}" fetchpriority="low">\n'
            for name in _scripts_of((*_OVERVIEW, *_SIDEBAR))
        )
        self._html = (_STATIC / "index.html").read_text("utf-8").replace("</head>", f"{links}{_STYLE}\n</head>")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["method"] == "GET" and _PAGE.fullmatch(scope["path"]):
            put_off()
            return await HTMLResponse(self._html, headers={"cache-control": "no-cache"})(scope, receive, send)
        return await self.app(scope, receive, send)


def _scripts_of(elements: tuple[str, ...]) -> list[str]:
    """With all that they import, which a browser need not preload by itself."""
    folder = _STATIC / "static" / "js"
    names = [script.name for element in elements for script in folder.glob(f"{element}.*.js")]
    for name in names:
        with (folder / name).open("rb") as script:
            imported = dict.fromkeys(found.decode() for found in _IMPORT.findall(script.read(_IMPORTS_WITHIN)))
        names += [each for each in imported if each not in names]
    return names
