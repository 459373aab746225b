"""The traces and axes that several figures draw. `more` adds to Plotly's properties, or replaces those set here."""

from collections.abc import Iterable
from typing import Any


def line_through(x: Iterable[Any], y: Iterable[Any], colour: str, width: float = 2, **more: Any) -> dict[str, Any]:
    """A line's trace."""
    line = {"color": colour, "width": width} | more.pop("line", {})
    return {"type": "scatter", "mode": "lines", "x": list(x), "y": list(y), "line": line} | more


def bars_across(x: Iterable[Any], y: Iterable[Any], colour: str | list[str], **more: Any) -> dict[str, Any]:
    """A trace of horizontal bars. Any `text` stands beyond their ends."""
    beyond = {"textposition": "outside", "cliponaxis": False} if "text" in more else {}
    return {"type": "bar", "orientation": "h", "x": list(x), "y": list(y), "marker": {"color": colour}} | beyond | more


def titled(title: str, **more: Any) -> dict[str, Any]:
    """An axis with a title."""
    return {"title": {"text": title}} | more


def labelled(labels: list[str], **more: Any) -> dict[str, Any]:
    """An axis with these labels at 0, 1, 2 and so on. Unlike Plotly's categories, two of them may be alike."""
    ticks = {"tickvals": list(range(len(labels))), "ticktext": labels}
    return ticks | {"automargin": True, "showgrid": False, "zeroline": False} | more
