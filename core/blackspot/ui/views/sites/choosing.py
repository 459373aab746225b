"""Which site the page shows: a kept one by its name, a spot by its rank, a found place, or an earlier spot."""

from collections.abc import Sequence

import streamlit as st

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.records.version import Version
from blackspot.shipped import APP_FOLDER
from blackspot.sites import drawing
from blackspot.sites.kept import site_named
from blackspot.sites.redrawing import as_drawn
from blackspot.sites.sheet import Subject
from blackspot.sites.site import Part, Site
from blackspot.spots.find import RADIUS_LIMITS_M, Spot, SpotList
from blackspot.ui.state import address
from blackspot.ui.state.cache import cached
from blackspot.ui.state.widgets import bound
from blackspot.ui.widgets.choices import number_from_address

_KEYS = ("site", "spot", "place", "at", "radius_m", "called")
DRAWING = f"{address.LASTING}drawing"  # the number of the site that is being redrawn, or "new"
_UNLISTED = "unlisted"


def show(**place: str | None) -> None:
    """Name this place in the address, and no other."""
    for key in (*_KEYS, DRAWING):
        address.put(key, place.get(key))


def open_site(version: Version, site: Site) -> None:
    """Go to the Site page for any site, kept or not."""
    st.session_state[_last_shown(version)] = site
    st.switch_page(APP_FOLDER / "pages/site.py", query_params=address.shared())


def choose_site(spot_list: SpotList, sites: Sequence[Site]) -> None:
    """Ask which site to show. A new filter changes ranks and empties the address, so the same place is put back."""
    options = {f"site:{site.name}": f"Kept: {site.name}" for site in sites}
    options |= {f"spot:{s.rank}": f"Spot {s.rank}: {s.name}".rstrip(": ") for s in spot_list.spots}
    was_emptied = not any(map(address.get, _KEYS)) and _last_shown(spot_list.selection.version) in st.session_state
    try:
        subject = chosen_site(spot_list, sites)
    except (ChoiceError, MissingDataError):  # the page says so, below this way out
        shown = None
    else:
        shown, place = _named(subject)
        if isinstance(subject, Site):
            options = {_UNLISTED: f"Not in this list: {subject.name}"} | options
        elif isinstance(subject, Spot):
            subject = Site(name=subject.name, parts=(Part.of(subject),))
        st.session_state[_last_shown(spot_list.selection.version)] = subject
        if was_emptied:
            show(**place, **{DRAWING: address.get(DRAWING)})
            address.write_url()

    def changed(option: str | None) -> None:
        if option != _UNLISTED:
            kind, _, value = (option or "").partition(":")
            show(**{kind: value})

    st.selectbox(
        "Site",
        options,
        format_func=options.__getitem__,
        placeholder="Choose a site",
        label_visibility="collapsed",
        width=380,
        **bound("site_choice", shown, changed),
    )


def _found(version: Version, label: str) -> Site:
    from blackspot.gazetteer.ground import as_site
    from blackspot.gazetteer.search import one_place

    return as_site(version, one_place(version, label))


def _last_shown(version: Version) -> str:
    """The session's key for the name of the kept site, or else the place, that this dataset showed last."""
    return f"site_shown:{version.dataset}"


def _named(subject: Subject) -> tuple[str, dict[str, str]]:
    """Its option in the box, and its address. An outline is too long for an address, and stays in the session."""
    if isinstance(subject, str):
        return f"site:{subject}", {"site": subject}
    if isinstance(subject, Spot):
        return f"spot:{subject.rank}", {"spot": str(subject.rank)}
    shape = as_drawn(subject.parts)
    circle = {"at": shape.text, "radius_m": f"{shape.radius_m:g}", "called": subject.name}
    return _UNLISTED, circle if shape.kind == "Circle" else {}


def chosen_site(spot_list: SpotList, sites: Sequence[Site]) -> Subject:
    """The site in the address, or else the place shown last, the site kept last, or the worst spot."""
    if name := address.get("site"):
        return site_named(sites, name).name
    if rank := address.get("spot"):
        return spot_list.at_rank(rank)
    last = st.session_state.get(_last_shown(spot_list.selection.version))
    if centre := address.get("at"):
        radius_m = number_from_address("The radius", "radius_m", 50, *map(int, RADIUS_LIMITS_M))
        circle = cached(drawing.disc, spot_list.selection.version, centre, radius_m)
        last = Site(name=address.get("called") or f"Near {centre}", parts=(circle,))
    if label := address.get("place"):
        last = cached(_found, spot_list.selection.version, label)
    if isinstance(last, Site):
        kept = (site.name for site in sites if site.parts == last.parts)
        listed = (spot for spot in spot_list.spots if (Part.of(spot),) == last.parts)
        return next(kept, None) or next(listed, last)
    if last in [site.name for site in sites]:
        return str(last)
    if sites:
        return sites[-1].name
    if not spot_list.spots:
        raise MissingDataError(
            "No site is kept, and these crashes make no black spot. Add a site, or choose more years."
        )
    return spot_list.spots[0]
