"""The period that a result covers. Every headline that names one takes it from here."""

from datetime import date

from blackspot.phrasing.years import SPOT_YEARS, years_in_words, years_on_record
from blackspot.records.selection import Selection
from blackspot.store.counts import years_with_crashes
from blackspot.store.queries.cells import by_place_only
from blackspot.store.queries.localities import with_surroundings
from blackspot.store.results import always_cached
from blackspot.trends.coverage import covered_months

_DAYS_OF_A_WHOLE_YEAR = 330  # a small town's first and last crashes can be weeks from the year's ends


@always_cached
def years_covered(selection: Selection) -> tuple[int, ...]:
    """The years that the filter lets through, and for which the chosen places have records.

    A year in which the chosen kind of crash happens not to occur is still covered.
    """
    years, place = years_on_record(selection), by_place_only(with_surroundings(selection))
    eras = [own for own in selection.filter.conditions if own.variable.column == "year" and own.variable.grouped]
    if eras:
        in_eras = years_with_crashes(selection.unfiltered().meeting(*eras))
        years = tuple(year for year in years if year in in_eras)
    if len(years) > 1 and place.filter.picks_crashes:
        months = covered_months(place)
        recorded = {*months[months > 0].index.year, *years_with_crashes(place)}
        years = tuple(year for year in years if year in recorded) or years
    return years


def latest_years(selection: Selection) -> Selection:
    """The covered years among the last `SPOT_YEARS`, unless a period has been chosen or those would be all."""
    chosen = selection.filter
    if chosen.years or chosen.dates or any(each.variable.column == "year" for each in chosen.conditions):
        return selection
    years = years_covered(selection)
    latest = [year for year in years if year > years[-1] - SPOT_YEARS]
    return selection.during(latest[0], latest[-1]) if len(latest) < len(years) else selection


def period(selection: Selection) -> str:
    """The covered period in words: "2015-2019", "2015 and 2024", "1 January 2019 to 30 June 2019"; "" if undated."""
    if not (years := years_covered(selection)):
        return ""
    manifest, chosen = selection.version.manifest, selection.filter.dates
    first, last = manifest.first_date, manifest.last_date
    if not first or not last or not (chosen or (last - first).days < _DAYS_OF_A_WHOLE_YEAR):
        return years_in_words(years)
    since, until = chosen or (first, last)
    since, until = max(since, first, date(years[0], 1, 1)), min(until, last, date(years[-1], 12, 31))
    days = " to ".join(dict.fromkeys(f"{day.day} {day:%B %Y}" for day in (since, until)))
    return days if len(years) > years[-1] - years[0] else f"{days} ({years_in_words(years)} only)"
