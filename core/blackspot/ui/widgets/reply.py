"""The button that writes a one-page reply about a place."""

from collections.abc import Mapping
from typing import Any

from blackspot.records.selection import Selection
from blackspot.store.export import about
from blackspot.ui.widgets.downloads import download_file


def reply_button(
    selection: Selection, name: str, key: str, terms: Mapping[str, str] | None = None, label: str = "One-page reply"
) -> None:
    """The reply is about the place that `terms` ask for, or else the filter's. Nothing is done until the click."""

    def content() -> bytes:
        from blackspot.gazetteer.localities import placed
        from blackspot.report.rendering import as_pdf
        from blackspot.report.reply import reply

        return as_pdf(reply(placed(selection, terms or {})))

    look: dict[str, Any] = {"key": f"reply:{key}", "type": "tertiary", "icon": ":material/mail:"}
    download_file(label, content, f"reply {name[:60]}", "pdf", details=about(selection), records=False, **look)
