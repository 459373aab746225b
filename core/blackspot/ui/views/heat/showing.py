"""Heat maps on a page, with what they show and what they leave out."""

from dataclasses import replace

import streamlit as st

from blackspot.charts import maps
from blackspot.charts.heat import figure_text
from blackspot.phrasing.quantities import some
from blackspot.records.selection import Selection
from blackspot.store.counts import worst_crashes
from blackspot.store.queries.cells import by_place_only, cells
from blackspot.store.results import always_cached
from blackspot.trends.trend import worst_casualties
from blackspot.ui.state.cache import cached
from blackspot.ui.widgets.maps import draw_map
from blackspot.ui.widgets.text import plain
from blackspot.workflows.heat.panels import COUNT, SEVERE_ONLY, HeatMaps, Look, Panel, heat_maps
from blackspot.workflows.heat.sizes import smoothings
from blackspot.workflows.heat.styles import Smooth, metres

recent_heat_maps = always_cached(heat_maps)
_FEWEST_FOR_A_PEAK = 10
_SWATCH = '<span style="white-space:nowrap;margin-left:.7em;padding-left:.3em;border-left:1.6em solid {}">{}</span>'
_LEFT_OUT = {"heat": "with no location or far from the rest", "areas": "for want of an area"}
_COARSE = {
    "heat": "spread evenly over it",
    "hexagons": "shared evenly among the hexagons that cover it",
    "points": "drawn as that square, off the scale",
    "areas": "counted only in an area that holds its whole square, or that its record names",
}


def headline(selection: Selection, found: HeatMaps, look: Look, hour: int | None) -> str:
    worst = worst_casualties(selection.version) if selection.counts_casualties else worst_crashes(selection)
    kind = f" ({str(worst).lower()})" if look.weights == SEVERE_ONLY else ""
    when = "" if hour is None else f" from {hour:02}:00 to {hour:02}:59"
    first, *others = found.panels
    if others:
        right = _mapped(others[0], look, "") if selection.counts_casualties else f"{others[0].tally.mapped:,}"
        counts = f"{_mapped(first, look, kind)} on the left and {right} on the right"
        return f"**On the maps{when}: {counts}.**"
    return f"**On the map{when}: {_mapped(first, look, kind)}.** {details(found, first, look)}".strip()


def _mapped(panel: Panel, look: Look, kind: str) -> str:
    crashes = some(panel.tally.mapped, "crash")
    if look.count == "crashes":
        return f"{crashes}{kind}"
    return f"{replace(look, shares=False).words(panel.tally.weight)}{kind} in {crashes}"


def details(found: HeatMaps, panel: Panel, look: Look) -> str:
    said = []
    if panel.tally.mapped >= _FEWEST_FOR_A_PEAK and panel.highest:
        per = "" if look.style == "areas" else f" {found.style.per.partition(',')[0]}"
        said.append(plain(f"Highest {panel.peak or ''}".strip() + f": {look.words(panel.highest)}{per}."))
    unit = " of their crashes" * (look.count == "casualties")
    if missing := panel.tally.crashes - panel.tally.mapped:
        said.append(f"Not shown, {_LEFT_OUT.get(look.style, 'for want of a location')}: {missing:,}{unit}.")
    return " ".join(said)


def draw_panel(selection: Selection, panel: Panel, alt: str, size_px: tuple[int, int]) -> None:
    context = maps.faint_crashes(cached(cells, by_place_only(selection), most=12_000))
    draw_map(selection, [context, *panel.layers], alt, size_px=size_px)


def small_heat_map(whole: Selection, part: Selection, alt: str, size_px: tuple[int, int]) -> None:
    """Some of the crashes of `whole`, smoothed more widely than on a map that fills the page."""
    look = Look(size_m=2 * smoothings(by_place_only(whole)).usual, count=part.count)
    found = recent_heat_maps((part,), look)
    draw_panel(whole, found.panels[0], alt, size_px)
    legend(found)
    _coarse_note(found, look)


def legend(found: HeatMaps, hour: int | None = None) -> None:
    estimated = hour is not None and isinstance(found.style, Smooth)
    colour_scale(found.unit, found.legend, " or more" if estimated else "")


def colour_scale(unit: str, colours: dict[float, str], ending: str) -> None:
    """Draw a colour scale. It is not a caption, whose colours Streamlit fades."""
    swatches = (_SWATCH.format(colour, figure_text(value)) for value, colour in colours.items())
    st.html(f"<small>{unit}: {' '.join(swatches)}{ending}</small>")


def notes(found: HeatMaps, look: Look, hour: int | None) -> None:
    said = []
    if len(found.panels) > 1:
        said.append("Both maps are on this scale.")
    if hour is not None:
        shares = ", and shares are of the whole day" if look.shares else ""
        said.append(f"The scale is the same at every hour{shares}. Crashes with no time are left out.")
    if look.weights not in (COUNT, SEVERE_ONLY):
        fatal, serious, slight = str(look.weights).split(",")
        one = "casualty" if look.count == "casualties" else "crash"
        said.append(f"A fatal {one} counts as {fatal}, a serious one as {serious} and any other as {slight}.")
    if isinstance(found.style, Smooth):
        said.append(f"Smoothed over {metres(found.style.size_m)}.")
    said.append("Grey marks all crashes on record. More crashes may only mean more traffic.")
    _coarse_note(found, look)
    st.caption(" ".join(said))


def _coarse_note(found: HeatMaps, look: Look) -> None:
    if any(coarse := [panel.tally.coarse for panel in found.panels]):
        counts = " and ".join(f"{count:,}" for count in coarse)
        st.caption(f":material/info: Crashes known only to a map square: {counts}. Each is {_COARSE[look.style]}.")
