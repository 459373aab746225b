"""Before and after a site's scheme."""

import pandas as pd
import streamlit as st

from blackspot.charts.site import scheme_chart
from blackspot.sites.outcomes import scheme_outcomes
from blackspot.sites.schemes import YEARS, crashes_judged, evaluate_site
from blackspot.sites.sheet import SiteSheet
from blackspot.sites.site import Site, date_from
from blackspot.spots.screening.before_after import MOST_YEARS
from blackspot.store.export import about
from blackspot.ui.state.cache import cached
from blackspot.ui.views.sites.keeping import scheme_date_field
from blackspot.ui.widgets.downloads import download_table
from blackspot.ui.widgets.figures import chart
from blackspot.ui.widgets.text import plain


def scheme_view(sheet: SiteSheet, sites: tuple[Site, ...]) -> None:
    site, key = sheet.site, f"scheme:{hash(sheet.site)}"
    for outcome in scheme_outcomes(sheet.selection, site, sites):
        st.markdown(plain(f"Against the forecast: {outcome.sentence}"))
    finding = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        tried = (
            "" if site.scheme_date else scheme_date_field("Try a day that a scheme opened", None, width=220, key=key)
        )
        years = st.number_input("Years on each side", 1, MOST_YEARS, YEARS, width=150)
    if not (opened := site.scheme_date or date_from(tried)):
        finding.markdown("This site has no scheme date. Try one here, or keep one with the site.")
        return
    effect = sheet.effect if years == YEARS else None
    effect = effect or cached(evaluate_site, sheet.selection, site, sites, opened=opened, years=years)
    finding.markdown(f"**{plain(effect.sentence)}**")
    table = pd.DataFrame(
        [
            ("Before", *map(str, effect.before_period), effect.before, effect.comparison_before),
            ("After", *map(str, effect.after_period), effect.after, effect.comparison_after),
        ],
        columns=["Period", "From", "To", "At the site", "Comparison group"],
    )
    left, right = st.columns(2)
    with left:
        chart(scheme_chart(effect), "Crashes before, expected and after")
    with right:
        st.dataframe(table, hide_index=True, alt="Crashes before and after, here and in the comparison group")
        result = {name: round(getattr(effect, name), 3) for name in ("expected_without", "ratio", "low", "high")}
        details = about(sheet.selection, site=site.name, scheme_date=str(opened), years_each_side=years, **result)
        download_table(table, "before and after", details)
    naive = effect.naive_ratio is not None and (
        f"Simply comparing before with after would claim {effect.naive_ratio - 1:+.0%}. That ignores the trend, "
        "and that a site chosen for its bad years improves by chance alone. "
    )
    st.caption(
        f"{naive or ''}The comparison group is the other crashes around, away from sites with schemes. "
        f"{plain(crashes_judged(sheet.selection))}"
    )
