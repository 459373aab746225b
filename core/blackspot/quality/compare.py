"""How two versions of a dataset differ: the crashes that are new, late, revised and withdrawn, deaths first."""

from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from blackspot.geo.distance import distance_sql
from blackspot.phrasing.quantities import capitalised, in_series, some
from blackspot.quality.gaps import MOST_LISTED
from blackspot.quality.pairing import paired
from blackspot.records.fields import FIELDS, SEVERITIES
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.store.counts import totals
from blackspot.store.sql import literal, parquet

KINDS = ("new", "late", "revised", "withdrawn")
# A smaller shift is a rounding or a nudge, and counts among a crash's other details.
MOVED_M = 25
SHOWN = ("reference", "change", "date", "severity", "severity_before", "killed", "killed_before", "what")


@dataclass(frozen=True, eq=False)
class Comparison:
    """What changed from one version to another.

    `rows` has each crash that changed, with its number in the later version (`crash`) and in the earlier (`was`). Those
    whose deaths changed come first. A row `is_grave` if the crash is or was fatal or serious, and `is_notable` unless
    it was revised only in details other than its injuries, place and date.
    """

    earlier: Version
    later: Version
    rows: pd.DataFrame

    def count(self, *kinds: str) -> int:
        return int(self.rows["change"].isin(kinds).sum())

    @property
    def added(self) -> int:
        return self.count("new", "late")

    @property
    def removed(self) -> int:
        return self.count("withdrawn")

    @property
    def changed(self) -> int:
        return self.count("revised")

    def only(self, wanted: "pd.Series[bool]") -> Self:
        return replace(self, rows=self.rows[wanted])

    def urgent(self) -> Self:
        """The crashes to name at once: deaths, and those that alter the past and are or were fatal or serious."""
        rows = self.rows
        alters_the_past = (rows["change"] != "new") & rows["is_grave"] & rows["is_notable"]
        return self.only((rows["more_deaths"] != 0) | alters_the_past)

    @property
    def figures(self) -> pd.DataFrame:
        """The two versions' totals side by side."""
        both = {f"Version {version.number}": _figures(version) for version in (self.earlier, self.later)}
        return pd.DataFrame(both).fillna(0).astype(int).rename_axis("Figure")

    @property
    def crashes(self) -> pd.DataFrame:
        """The first crashes of each kind of change, to show."""
        rows = self.rows.groupby("change").head(MOST_LISTED)
        shown = {"Reference": rows["reference"], "Change": rows["change"].str.capitalize()}
        return pd.DataFrame(shown | {"What differs": rows["differs"]}).reset_index(drop=True)

    def listed(self, most: int | None = None) -> list[dict[str, Any]]:
        """The first rows as plain values, each with `what` changed in words."""
        rows = self.rows.iloc[:most]
        return [row | {"what": _what(row)} for row in rows.astype(object).where(rows.notna(), None).to_dict("records")]

    def table(self, most: int | None = None) -> list[dict[str, Any]]:
        """`listed`, with the columns that users get."""
        return [{name: row[name] for name in SHOWN} for row in self.listed(most)]

    @property
    def deaths(self) -> dict[str, int]:
        """The deaths that each kind of change added, and those that were taken back."""
        more = self.rows["more_deaths"]
        added = {kind: int(more[(self.rows["change"] == kind) & (more > 0)].sum()) for kind in KINDS[:3]}
        return added | {"taken_back": int(-more[more < 0].sum())}

    def sentences(self) -> list[str]:
        """What changed, deaths first."""
        if self.rows.empty:
            return ["No crash is new, late, revised or withdrawn."]
        deaths, said = self.deaths, []
        where = {"new": "in new crashes", "late": "reported late", "revised": "in crashes already recorded"}
        if parts := [f"{deaths[kind]:,} {words}" for kind, words in where.items() if deaths[kind]]:
            said.append(f"{some(sum(deaths[kind] for kind in where), 'more death')}: {in_series(parts)}.")
        if deaths["taken_back"]:
            said.append(f"{some(deaths['taken_back'], 'death')} no longer recorded.")
        for kind, words in zip(KINDS, ("New", "Reported late", "Revised", "Withdrawn"), strict=True):
            if len(own := self.rows[self.rows["change"] == kind]):
                if kind == "revised":
                    counts = {"more severe": own["graver"] > 0, "less severe": own["graver"] < 0}
                    counts |= {"moved": own["moved_m"] >= MOVED_M, "redated": own["is_redated"]}
                else:
                    counts = {severity: own["severity"] == severity for severity in ("fatal", "serious")}
                detail = ", ".join(f"{count:,} {name}" for name, test in counts.items() if (count := int(test.sum())))
                said.append(f"{words}: {some(len(own), 'crash')}{detail and f' ({detail})'}.")
        return said

    def as_json(self) -> dict[str, object]:
        counts = {kind: self.count(kind) for kind in KINDS}
        listed = {"crashes": self.table(MOST_LISTED), "not_listed": max(0, len(self.rows) - MOST_LISTED)}
        return {"since_version": self.earlier.number, "deaths": self.deaths, **counts, **listed}


def compare(earlier: Version, later: Version) -> Comparison:
    """Compare two versions. A crash is late if it is new, but dated within the period that the earlier one covered."""
    earlier, later = earlier.as_imported(), later.as_imported()
    order = f"[{', '.join(map(literal, SEVERITIES))}]"
    month = "year * 12 + coalesce(month, 1)" if earlier.has("month") else "year * 12"
    span = f"SELECT min({month}) AS low, max({month}) AS high FROM {parquet(earlier.table('crash'))}"
    last_day = literal(earlier.manifest.last_date) if earlier.manifest.last_date else "NULL"
    side = f"""SELECT * REPLACE (greatest(killed, _dead, (severity = 'fatal')::INT, 0)::INT AS killed),
                      greatest(seriously_injured, _serious, 0)::INT AS serious, {month} AS months,
                      list_position({order}, severity) AS rank,
                      coalesce(date::TEXT, year || '-' || lpad(month::TEXT, 2, '0'), year::TEXT) AS day FROM"""
    with paired(earlier, later) as own:
        rows = own.sql(f"""
            SELECT b._crash AS crash, a._crash AS was, coalesce(b.reference, a.reference) AS reference,
                   CASE WHEN b._crash IS NULL THEN 'withdrawn' WHEN a._crash IS NOT NULL THEN 'revised'
                        WHEN b.months BETWEEN low AND high AND coalesce(b.date <= {last_day}::DATE, true) THEN 'late'
                        ELSE 'new' END AS change,
                   if(b._crash IS NULL, a.day, b.day) AS date, a.day AS date_before,
                   if(b._crash IS NULL, a.severity, b.severity) AS severity, a.severity AS severity_before,
                   b.killed, a.killed AS killed_before, coalesce(b.killed, 0) - coalesce(a.killed, 0) AS more_deaths,
                   coalesce(b.serious - a.serious, 0) AS more_serious,
                   coalesce(nullif(a.rank - b.rank, 0), nullif(b.killed - a.killed, 0), more_serious) AS graver,
                   coalesce({distance_sql("a.longitude", "a.latitude", "b.longitude", "b.latitude")}, 0) AS moved_m,
                   change = 'revised' AND a.day IS DISTINCT FROM b.day AS is_redated, differs,
                   coalesce(a.severity IN ('fatal', 'serious') OR b.severity IN ('fatal', 'serious'), false) is_grave,
                   change <> 'revised' OR graver <> 0 OR moved_m >= {MOVED_M} OR is_redated
                       OR a.severity IS DISTINCT FROM b.severity AS is_notable
            FROM ({side} a) a LEFT JOIN pairs ON a._crash = pairs.was FULL JOIN ({side} b) b ON b._crash = pairs.crash,
                 ({span})
            WHERE differs IS DISTINCT FROM ''
            ORDER BY more_deaths > 0 DESC, more_deaths < 0 DESC, is_notable DESC, least(a.rank, b.rank),
                     change = 'new', 5 DESC, 3, 1""").df()
    return Comparison(earlier, later, rows)


def _what(row: dict[str, Any]) -> str:
    if row["change"] != "revised":
        return {"new": "New", "late": "Reported late", "withdrawn": "Withdrawn"}[row["change"]]
    was, now = (FIELDS["severity"].word(row[name] or "unknown").lower() for name in ("severity_before", "severity"))
    deaths, serious = row["more_deaths"], row["more_serious"]
    said = {
        f"was {was}, now {now}": was != now,
        f"{deaths} more died": deaths > 0 and (was == now or deaths > 1),
        f"{-deaths} fewer died": deaths < 0 and (was == now or deaths < -1),
        f"{abs(serious)} {'more' if serious > 0 else 'fewer'} seriously hurt": serious and was == now and not deaths,
        f"moved {row['moved_m']:,.0f} m": row["moved_m"] >= MOVED_M,
        f"was dated {row['date_before'] or 'unknown'}": row["is_redated"],
        str(row.get("crossed")): row.get("crossed"),  # into a bulletin's filter, or out of it
    }
    return capitalised("; ".join(words for words, applies in said.items() if applies)) or "Other details revised"


def _figures(version: Version) -> pd.Series:
    found = totals(Selection(version))
    by_severity = {
        f"Crashes: {FIELDS['severity'].word(value).lower()}": count for value, count in found.severity.items()
    }
    return pd.Series(
        {
            "Crashes": found.crashes,
            **by_severity,
            "Crashes with a location": found.located,
            "People": found.people,
            "Vehicles": found.vehicles,
        }
    )
