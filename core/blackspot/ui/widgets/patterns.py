"""What is unusual about a group of crashes."""

from collections.abc import Container, Iterable, Sequence

import pandas as pd
import streamlit as st

from blackspot.quality.caveats import caveats
from blackspot.records.selection import Selection
from blackspot.spots.patterns import Pattern
from blackspot.spots.profile import SpotProfile
from blackspot.ui.state.cache import cached
from blackspot.ui.widgets.text import plain


def pattern_list(selection: Selection, patterns: Sequence[Pattern]) -> None:
    """List patterns. Those that mostly repeat the crashes of stronger ones are folded away, with their own caveats."""
    for pattern in patterns:
        if not pattern.echo:
            st.markdown(f"- {plain(pattern.sentence)}.")
    if echoes := [pattern for pattern in patterns if pattern.echo]:
        title = f"{len(echoes)} more about mostly the same crashes"
        with st.expander(title, type="compact", key="echoes", on_change="rerun") as folded:
            st.markdown("\n".join(f"- {plain(pattern.sentence)}." for pattern in echoes))
            if folded.open:
                told = caveats_on(selection, names_in_view(patterns))
                caveat_list(selection, (name for own in echoes for name in own.conditions), told)


def names_in_view(patterns: Iterable[Pattern]) -> list[str]:
    """The variables of the patterns that `pattern_list` does not fold away."""
    return [name for pattern in patterns if not pattern.echo for name in pattern.conditions]


def caveats_on(selection: Selection, names: Iterable[str]) -> list[str]:
    return cached(caveats, selection, tuple(sorted(set(names))))


def caveat_list(selection: Selection, names: Iterable[str] = (), told: Container[str] = ()) -> None:
    """What to know about the variables that a finding uses, and those of the filter, unless it is `told` elsewhere."""
    for caveat in caveats_on(selection, names):
        if caveat not in told:
            st.caption(f":material/info: {plain(caveat)}")


def pattern_frame(patterns: Sequence[Pattern]) -> pd.DataFrame:
    columns = ["spot", "sentence", "crashes", "spot_crashes", "elsewhere", "elsewhere_total", "lift", "q_value"]
    return pd.DataFrame([[getattr(pattern, name) for name in columns] for pattern in patterns], columns=columns)


def profile_frame(profile: SpotProfile) -> pd.DataFrame:
    rows = [(row.label, row.crashes, row.share_here, row.share_elsewhere) for row in profile.rows]
    frame = pd.DataFrame(rows, columns=["What", "Crashes", "Share here", "Share elsewhere"])
    return frame.sort_values("Crashes", ascending=False, kind="stable")


SHARE_COLUMNS = {
    name: st.column_config.ProgressColumn(format="%.0f%%", min_value=0, max_value=100, color=colour)
    for name, colour in (("Share here", "blue"), ("Share elsewhere", "gray"))
}


def profile_table(frame: pd.DataFrame) -> None:
    shown = frame.assign(**{name: frame[name].astype(float) * 100 for name in SHARE_COLUMNS})
    st.dataframe(
        shown, hide_index=True, column_config=SHARE_COLUMNS, height=285, placeholder="", alt="Shares here and elsewhere"
    )
