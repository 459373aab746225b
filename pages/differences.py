"""What is different: one group of crashes against the others, tested against chance."""

import streamlit as st

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.rules.differences import find_differences
from blackspot.rules.groups import group_of, traits_on_offer
from blackspot.store.export import about
from blackspot.ui.frame import selected_crashes
from blackspot.ui.state import address
from blackspot.ui.state.cache import cached
from blackspot.ui.state.widgets import bound
from blackspot.ui.widgets.downloads import download_table
from blackspot.ui.widgets.patterns import caveat_list
from blackspot.ui.widgets.tables import fitted
from blackspot.ui.widgets.text import plain

NO_GROUP = "none"  # an emptied box must not fill itself again
SHARES = ("This group", "The others")
WIDTHS = {"What": 226, "Crashes": 64} | dict.fromkeys(SHARES, 80)
FORMATS = {"Crashes": "localized"} | dict.fromkeys(SHARES, "%.1f%%")

st.title("What is different", anchor=False)
selection, finding = selected_crashes(), st.container()
traits = cached(traits_on_offer, selection.unfiltered())
keys = [key for key in dict.fromkeys(address.get_all("group") or list(traits)[:1]) if key != NO_GROUP]
if unknown := [key for key in keys if key not in traits]:
    address.put("group", None)
    raise ChoiceError(f"This dataset has no group “{unknown[0]}”. Open this page again, and choose one.")
st.multiselect(
    "The group: crashes with",
    traits,
    format_func=lambda key: traits[key].label,
    placeholder="Type a word, such as cyclist, visitor or dark",
    help="Values of one field are alternatives. All else must hold together, and for one and the same person.",
    select_all=False,
    **bound("differences_group", keys, lambda chosen: address.put("group", chosen or NO_GROUP)),
)
if not keys:
    raise MissingDataError("Choose a group, to see how its crashes differ from the other selected crashes.")

group = group_of(traits[key] for key in keys)
with st.spinner("Comparing"):
    result = cached(find_differences, selection, group)
named = ", ".join(traits[key].label for key in keys)  # a headline gets quoted alone
finding.markdown(f"**{plain(named)}. {plain(result.finding)}**")
table = result.table()
if result.found:
    shown = table.assign(**{name: table[name] * 100 for name in SHARES})
    for column, title, commoner in zip(st.columns(2), ("Commoner", "Rarer"), (True, False), strict=True):
        with column:
            rows = shown[shown["Commoner"] == commoner]
            st.subheader(f"{title} in this group ({len(rows)})", anchor=False)
            if rows.empty:
                st.markdown("Nothing, beyond chance.")
                continue
            st.dataframe(
                rows[list(WIDTHS)],
                hide_index=True,
                **fitted(rows, WIDTHS, formats=FORMATS, most_px=300),
                alt=f"What is {title.lower()} in this group",
            )
left_out = f" Left out, as the records do not tell which they are: {result.left_out:,}." if result.left_out else ""
st.caption(
    f"{result.crashes:,} crashes against {result.others:,} others.{left_out} Of {result.tested:,} comparisons, "
    f"{len(result.found):,} pass the test against chance. Shares are of the crashes in which "
    "the matter was recorded. They are not risks per journey, and a difference is not a cause."
)
caveat_list(selection, [condition.variable.name for condition in (*group, *(d.condition for d in result.found))])
if result.found:
    download_table(table, "differences", about(selection, group=[traits[key].label for key in keys]))
