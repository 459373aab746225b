"""How a programme's money falls between areas and road users, beside their shares of the harm."""

import pandas as pd

from blackspot.appraisal.forecast import ROAD_USERS
from blackspot.programme.result import Programme
from blackspot.records.fields import FIELDS, UNKNOWN
from blackspot.store import casualties
from blackspot.store.counts import count_by
from blackspot.store.results import cached

NO_AREA, NO_USER = "Area not recorded", "Other or not recorded"
_SEVERE = ("fatal", "serious")


def by_area(programme: Programme) -> pd.DataFrame:
    """A row for each area with a scheme or a fatal or serious crash, and none if no areas are recorded.

    `share_of_harm` is of the fatal and serious crashes.
    """
    whole = programme.appraisal.selection
    rows = [(own.area or NO_AREA, own.option.cost, own.option.ksi_saved.central, 1) for own in programme.schemes]
    if "area" not in whole.countable:
        return _shared("area", [], pd.Series(dtype=float))
    harm = cached(count_by, whole.having("severity", *_SEVERE), "area").rename(index={UNKNOWN: NO_AREA})
    return _shared("area", rows, harm)


def by_road_user(programme: Programme) -> pd.DataFrame:
    """A scheme's cost is split as the casualties that it prevents are. A road user whom it harms gets none of it.

    `share_of_harm` is of the people killed or seriously injured, and is unknown where casualties are not recorded.
    """
    names = {user: NO_USER if user == UNKNOWN else FIELDS["road_user"].word(user).capitalize() for user in ROAD_USERS}
    rows = []
    for option in (scheme.option for scheme in programme.schemes):
        helped = {user: max(saved, 0) for user, saved in option.saved_by_road_user.items()}
        helped = helped if any(helped.values()) else helped | {UNKNOWN: 1}
        rows += [
            (names[user], option.cost * saved / sum(helped.values()), option.ksi_saved_by_road_user[user], 0)
            for user, saved in helped.items()
        ]
    whole, harm = programme.appraisal.selection, pd.Series(dtype=float)
    if casualties.records_casualties(whole.version):
        people = cached(
            casualties.each_casualty, whole.having("severity", *_SEVERE), "severity", "road_user"
        ).to_pandas()
        if "road_user" in people:
            people = people[people["severity"].isin(_SEVERE)]
            harm = people["number"].groupby(people["road_user"].map(names).fillna(NO_USER)).sum()
    return _shared("road_user", rows, harm).drop(columns="schemes")


def _shared(name: str, rows: list[tuple[str, float, float, int]], harm: pd.Series) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=[name, "cost", "ksi_saved", "schemes"]).groupby(name).sum()
    table = table.reindex(table.index.union(harm.index[harm > 0]), fill_value=0).rename_axis(name)
    table = table.astype({"cost": float, "ksi_saved": float, "schemes": int})
    table["share_of_cost"] = table["cost"] / (table["cost"].sum() or 1)
    table["share_of_harm"] = harm.reindex(table.index, fill_value=0) / harm.sum() if harm.sum() else float("nan")
    table = table[(table["cost"] > 0) | (table["ksi_saved"] != 0) | (table["share_of_harm"] > 0)]
    return table.sort_values(["cost", "share_of_harm"], ascending=False, kind="stable").reset_index()
