"""Which site the page shows: a kept one by its name, or any black spot by its rank."""

from collections.abc import Sequence

import streamlit as st

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.sites.kept import site_named
from blackspot.sites.site import Site
from blackspot.spots.find import Spot, SpotList
from blackspot.ui import address
from blackspot.ui.filters import bound

_SHOWN = "site_shown"


def choose_site(spot_list: SpotList, sites: Sequence[Site]) -> None:
    """A change of filter empties the address. A kept site is put back, as it is the same place under any filter."""
    last = st.session_state.get(_SHOWN)
    if not address.get("site") and not address.get("spot"):
        if last in [f"site:{site.name}" for site in sites]:
            address.put("site", last.removeprefix("site:"))
        elif last and last.startswith("spot:") and spot_list.spots:
            address.put("spot", "1")
        address.write_url()
    options = {f"site:{site.name}": f"Kept: {site.name}" for site in sites}
    options |= {f"spot:{s.rank}": f"Spot {s.rank}: {s.name}".rstrip(": ") for s in spot_list.spots}

    def changed(option: str | None) -> None:
        kind, _, value = (option or "").partition(":")
        for key in ("site", "spot"):
            address.put(key, value if key == kind else None)

    try:
        subject = chosen_site(spot_list, sites)
        shown = f"site:{subject}" if isinstance(subject, str) else f"spot:{subject.rank}"
    except (ChoiceError, MissingDataError):  # the page says so, below this way out
        shown = None
    st.session_state[_SHOWN] = shown
    st.selectbox(
        "Site",
        options,
        format_func=options.__getitem__,
        placeholder="Choose a site",
        label_visibility="collapsed",
        width=380,
        **bound("site_choice", shown, changed),
    )


def chosen_site(spot_list: SpotList, sites: Sequence[Site]) -> str | Spot:
    """With none in the address, the site kept last, or else the worst spot."""
    if name := address.get("site"):
        return site_named(sites, name).name
    if rank := address.get("spot"):
        if spot := next((spot for spot in spot_list.spots if str(spot.rank) == rank), None):
            return spot
        raise ChoiceError(f"There is no spot “{rank}” in this list of {len(spot_list.spots):,}. Choose a site above.")
    if sites:
        return sites[-1].name
    if not spot_list.spots:
        raise MissingDataError(
            "No site is kept, and these crashes make no black spot. Add a site, or choose more years."
        )
    return spot_list.spots[0]
