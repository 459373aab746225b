"""Which field each column of an unknown sheet holds, from its header and its values together."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from blackspot.ingest import columns
from blackspot.ingest.columns import Text
from blackspot.ingest.mapping.privacy.personal import looks_personal
from blackspot.ingest.mapping.profile import DATE_FIELDS, MAPPABLE, PLACE_FIELDS
from blackspot.ingest.mapping.proposal import by_values
from blackspot.ingest.mapping.proposal.count_columns import counts_crashes, guess_count_columns
from blackspot.ingest.mapping.proposal.headers import plain_headers
from blackspot.ingest.mapping.proposal.keys import choose_key
from blackspot.ingest.mapping.proposal.redundant_columns import adds_the_sign, adds_the_time, tells_the_time
from blackspot.ingest.reading.features import GEOMETRY
from blackspot.ingest.reading.sheet import Sheet
from blackspot.ingest.severity import COUNTS
from blackspot.ingest.values import dates, places, times
from blackspot.ingest.values.ages import RANGE_FIELDS, ranges_in
from blackspot.ingest.values.categories import Meanings, meanings_of, without_missing
from blackspot.ingest.values.eras import BUDDHIST, REPUBLIC
from blackspot.ingest.values.numbers import in_kilometres, read_numbers
from blackspot.ingest.values.phrases import is_just_a_vehicle
from blackspot.ingest.vocabulary import fields_for_header, has_word, header_words, hinted_fields

Named = Mapping[str, tuple[str, ...]]  # field -> the headers that a user gave for it
SAMPLE_ROWS = 3000
# How a column came to be proposed, the surest first.
BY_HEADER, BY_PART_OF_HEADER, BY_VALUES, AS_A_STAND_IN = 0, 2, 3, 4
# Fields whose values are distinctive enough to confirm a header that matches only in part, or to need none.
# The first that fits is taken, and "Dry" and "Wet" alone are likelier to be of the road than of the weather.
_DISTINCTIVE = ("date", "time", "severity", "light", "surface", "weather")
_IN_PART = (*_DISTINCTIVE, "latitude", "longitude", "easting", "northing")
_UNHEADED = (*_DISTINCTIVE, "weekday", "casualty_class", "vehicle_type", "position", "junction", "traffic_control")
_COUNT_FIELDS = (*COUNTS, "casualty_count")
_SEVERAL_COLUMNS = tuple(name for name in MAPPABLE if name.startswith("involves_"))
_NUMBER_RANGES = {"day": (1, 31), "minute": (0, 59), "age": (0, 125), "driver_age": (0, 125)}


@dataclass(frozen=True)
class Guess:
    """A column that may hold a field. `fit` is the share of its values that can be read as that field."""

    field: str
    header: str
    basis: int
    place: int
    fit: float


def guess_columns(sheet: Sheet, named: Named | None = None) -> dict[str, list[Guess]]:
    """Guess each field's columns. `named` has headers that the user gave; a field given none is not to be read."""
    given = {
        field: [Guess(field, header, BY_HEADER, -1, 1) for header in headers if header in sheet.columns]
        for field, headers in (named or {}).items()
    }
    given = {field: own for field, own in given.items() if own or not (named or {})[field]}
    taken = {guess.header for own in given.values() for guess in own}
    sample = sampled(sheet)
    plain = plain_headers({header: column for header, column in sample.items() if header not in taken})
    plain = {header: plain.get(header, header) for header in sheet.columns if header in (*plain, *taken, *GEOMETRY)}
    view = replace(sheet, columns={name: sheet.columns[header] for header, name in plain.items()})
    headers = {name: header for header, name in plain.items()}
    found = _guesses(view, {name: sample[header] for header, name in plain.items() if header in sample}, given)
    return {field: [replace(guess, header=headers[guess.header]) for guess in own] for field, own in found.items()}


def _guesses(sheet: Sheet, sample: dict[str, Text], given: dict[str, list[Guess]]) -> dict[str, list[Guess]]:
    """A column serves one field, except that “cyclist” gives both a casualty's class and their vehicle."""
    taken = {guess.header: field for field, own in given.items() for guess in own}
    sums = {f: own for f, own in guess_count_columns(sheet).items() if f not in given and taken.keys().isdisjoint(own)}
    chosen = {field: [Guess(field, header, BY_HEADER, 0, 1) for header in own] for field, own in sums.items()}
    chosen |= {field: own for field, own in given.items() if own}
    served = {header: field for field, headers in sums.items() for header in headers} | taken
    candidates = [guess for header in sample if header not in served for guess in _candidates(header, sample[header])]
    candidates = [guess for guess in candidates if guess.field not in given]
    candidates.sort(key=lambda g: (g.fit == 0, max(g.basis, 1), g.fit < 0.9, g.basis, g.place))
    for guess in _without_unconfirmed_dates(candidates, sample):
        shared = {served.get(guess.header), guess.field} == {"casualty_class", "vehicle_type"}
        if (guess.header in served and not shared) or (guess.field in chosen and guess.field not in _SEVERAL_COLUMNS):
            continue
        if guess.field != "crash_id":
            chosen.setdefault(guess.field, []).append(guess)
            served[guess.header] = guess.field
    kinds = [guess for guess in candidates if guess.field == "vehicle_type"]
    if len(kinds) > 1 and kinds[0].basis == BY_VALUES:  # a column for each of a crash's vehicles
        chosen.pop("vehicle_type", None)
    _drop_the_unsupported(chosen, sample)
    _prefer_fuller_columns(chosen, candidates, sample)
    chosen |= {field: own for field, own in _by_values(sheet, chosen, sample).items() if field not in given}
    chosen |= {field: own for field, own in given.items() if own}
    headers = {field: found[0].header for field, found in chosen.items()}
    named = [guess.header for guess in candidates if guess.field == "crash_id" and guess.header not in served]
    if named and (count := counts_crashes(sheet)) in named:
        named.remove(count)  # “Number of crashes” has the words of “Crash number”
    if "crash_id" not in given and (key := choose_key(sheet, headers, named)):
        chosen["crash_id"] = [Guess("crash_id", key, BY_HEADER if key in named else BY_VALUES, 0, 1)]
    return chosen


def sampled(sheet: Sheet) -> dict[str, Text]:
    """Rows spread evenly over the sheet, with the cells that say “unknown” emptied."""
    rows = np.unique(np.linspace(0, len(sheet) - 1, min(len(sheet), SAMPLE_ROWS)).astype(np.intp))
    return {
        header: without_missing(columns.rows_of(column, rows), Meanings(missing=("-1",)))
        for header, column in sheet.columns.items()
        if header not in GEOMETRY
    }


def labels_found(column: Text, field: str) -> set[str]:
    """The stored values that a column's labels stand for."""
    return {value for value in meanings_of(columns.commonest(column, 100), MAPPABLE[field], Meanings()) if value}


def _drop_the_unsupported(chosen: dict[str, list[Guess]], sample: dict[str, Text]) -> None:
    """Guesses that only make sense beside others."""
    for one, other in (("longitude", "latitude"), ("easting", "northing")):
        if (one in chosen) != (other in chosen):
            chosen.pop(one if one in chosen else other)
    if "road_name" not in chosen:
        for field in ("kilometre_post", "cross_street", "junction_offset"):
            chosen.pop(field, None)
    if "time" in chosen and not chosen.keys() & {"date", "day"}:
        [guess] = chosen["time"]
        days, clock = times.split_off_time(sample[guess.header])
        # A spreadsheet's times of day all fall on one date, in 1899.
        if clock is not None and len(days.dictionary) > 1 and _is_distinctive("date", days):
            chosen["date"] = [replace(chosen.pop("time")[0], field="date")]
    if "day" in chosen and ("date" in chosen or "year" not in chosen or _may_be_weekdays(chosen, sample)):
        del chosen["day"]


def _without_unconfirmed_dates(candidates: list[Guess], sample: dict[str, Text]) -> list[Guess]:
    """A date whose header does not say that it is the crash's may be of a birth, a licence, a report or the road."""
    parts = {g.field: sample[g.header] for g in reversed(candidates) if g.field in ("year", "month") and g.fit >= 0.9}
    unsure = [guess for guess in candidates if guess.field == "date" and guess.basis >= BY_PART_OF_HEADER]
    plausible = [g for g in unsure if by_values.could_date_the_crashes(by_values.years_in(sample[g.header], "date"))]

    def is_confirmed(guess: Guess) -> bool:
        column = sample[guess.header]
        agreement = {field: by_values.agrees_with(column, field, own) for field, own in parts.items()}
        if False in agreement.values():
            return False
        if agreement.get("year") and (guess.basis < BY_VALUES or agreement.get("month") or guess in plausible):
            return guess.basis != AS_A_STAND_IN or bool(agreement.get("month"))
        rivals = [other for other in plausible if other.basis <= guess.basis and other.header != guess.header]
        is_first = all(by_values.is_never_later(column, sample[other.header]) for other in rivals)
        return guess.basis != AS_A_STAND_IN and guess in plausible and is_first

    dropped = [guess for guess in unsure if not is_confirmed(guess)]
    is_dated = any(guess.basis == AS_A_STAND_IN and guess not in dropped for guess in unsure)
    dropped += [g for g in candidates if g.field == "time" and g.basis == AS_A_STAND_IN and not is_dated]
    return [guess for guess in candidates if guess not in dropped]


def _by_values(sheet: Sheet, chosen: dict[str, list[Guess]], sample: dict[str, Text]) -> dict[str, list[Guess]]:
    """The date's parts and the coordinates, where no header names them."""
    used = {guess.header for own in chosen.values() for guess in own}
    others = {
        header: column
        for header, column in sample.items()
        if header not in used and not fields_for_header(header) and not has_word(header, "other_event")
    }
    found: dict[str, str] = {}
    if not chosen.keys() & set(DATE_FIELDS):
        of_the_crash = (h for h in others if not any(has_word(h, kind) for kind in ("vehicles", "group", "reporting")))
        found |= by_values.date_parts({header: others[header] for header in of_the_crash})
    if not chosen.keys() & set(PLACE_FIELDS) and GEOMETRY[0] not in sheet.columns:
        pairs = list(by_values.coordinate_pairs(others, list(sample)))
        pairs = [pair for pair in pairs if "longitude" in pair] or pairs
        found |= pairs[0] if len(pairs) == 1 else {}
    return {field: [Guess(field, header, BY_VALUES, 0, 1)] for field, header in found.items()}


def _prefer_fuller_columns(chosen: dict[str, list[Guess]], candidates: list[Guess], sample: dict[str, Text]) -> None:
    values = {field: sample.get(found[0].header) for field, found in chosen.items()}
    date = values.get("date")
    if date is not None and "time" in chosen and chosen["time"][0].basis >= BY_PART_OF_HEADER and tells_the_time(date):
        del chosen["time"]  # of the weather report, say
    elif date is not None and not chosen.keys() & {"time", "hour"}:
        stamps = (g for g in candidates if g.field == "date" and g.basis != AS_A_STAND_IN)
        if fuller := next((g for g in stamps if adds_the_time(sample[g.header], date)), None):
            chosen["time"] = [replace(fuller, field="time")]
    x, longitude = values.get("easting"), values.get("longitude")
    if x is not None and longitude is not None and adds_the_sign(x, longitude):
        del chosen["longitude"], chosen["latitude"]


def _may_be_weekdays(chosen: dict[str, list[Guess]], sample: dict[str, Text]) -> bool:
    """A “day” that never passes 7 is a weekday's code, unless the file is too short to show it."""
    header = chosen["day"][0].header
    if "weekday" in chosen or "weekday" not in fields_for_header(header):
        return False
    months = len(sample[chosen["month"][0].header].dictionary) if "month" in chosen else 1
    return bool(np.nanmax(read_numbers(sample[header])) <= 7) and len(sample[header]) >= (6 if months > 1 else 40)


def _candidates(header: str, column: Text) -> Iterator[Guess]:
    if column.null_count == len(column):
        return
    named = dict(fields_for_header(header))
    if header in MAPPABLE:
        named[header] = (BY_HEADER, -1)
    is_settled = False
    for field, (looseness, place) in named.items():
        if field in _COUNT_FIELDS or (field in ("speed", "road_width") and has_word(header, "imperial")):
            continue
        fit = _fit(field, column)
        # Severity in codes is proposed too, so that the user is asked what they mean.
        is_coded = field.endswith("severity") and len(column.dictionary) <= 12
        if fit >= (0.3 if MAPPABLE[field].values else 0.5) or is_coded:
            is_settled |= field != "collision_type"
            if field != "collision_type" or _fit("severity", column) < 0.9:
                yield Guess(field, header, BY_HEADER + looseness, place, fit)
    if is_settled or looks_personal(header, column):
        return
    if has_word(header, "other_event"):  # but “Damage” may say whether there was more than damage
        if _is_distinctive("severity", column) and "damage_only" in labels_found(column, "severity"):
            yield Guess("severity", header, BY_VALUES, 1, _fit("severity", column))
        return
    tokens = header_words(header)
    is_of_the_report = has_word(header, "reporting")
    for field in (*(f for f in _IN_PART if any(f in fields_for_header(t) for t in tokens)), *hinted_fields(header)):
        if (fit := _fit(field, column)) >= 0.8 and (field != "date" or _is_spelt_or_named(header, column)):
            is_late = is_of_the_report and field in ("date", "time")
            yield Guess(field, header, AS_A_STAND_IN if is_late else BY_PART_OF_HEADER, 0, fit)
    for field in _UNHEADED:
        if not (is_of_the_report and field in ("date", "time")) and _is_distinctive(field, column):
            yield Guess(field, header, BY_VALUES, 0, _fit(field, column))


def _is_spelt_or_named(header: str, column: Text) -> bool:
    """Any five-digit number could be a date, so a word such as “time” or “month” in its header is not enough."""
    surest = any(fields_for_header(token).get("date") == (0, 0) for token in header_words(header))
    return surest or _is_distinctive("date", column)


def _fit(field: str, column: Text) -> float:
    target, weights = MAPPABLE[field], columns.counts(column)
    present = columns.filled(column)
    if field == "date":
        return float(np.mean(dates.readable(column)[present]))
    if field in ("time", "hour"):
        read = times.read_times(column)
        return float(np.mean(((read.hour != times.NONE) | read.placeholder)[present]))
    if field in (*RANGE_FIELDS, *RANGE_FIELDS.values()):
        are_ranges = np.array([own is not None for own in ranges_in(column)])
        share = float(weights[are_ranges].sum() / weights.sum())
        return min(1, share + _numeric_fit(field, column)) if field in RANGE_FIELDS else share
    if field == "kilometre_post":
        return float(np.mean(np.isfinite(read_numbers(in_kilometres(column)))[present]))
    if field == "position":  # an address such as "Calle 45 23" has two numbers too
        precise = columns.matching(column, r"(?:\d[.,]\d{3}|\d{5}).*[\s,;/].*(?:\d[.,]\d{3}|\d{5})")
        return float(np.mean((columns.filled(places.split_position(column)[0]) & precise)[present]))
    if field in ("longitude", "latitude", "easting", "northing"):
        return columns.share(
            column, lambda text: re.fullmatch(r"[-+−(NSEWO]?\s*[\d.,][\d.,\s°º'’′\"″eE+-]*[)NSEWO]?", text)
        )
    if target.values:
        found = meanings_of(column.dictionary.to_pylist(), target, Meanings())
        if target.kind == "flag" and not {"no", ""} & set(found) and column.null_count == 0 and len(found) > 1:
            return 0  # 1 and 2 are codes, not counts
        return float(weights[[value is not None for value in found]].sum() / weights.sum())
    if target.kind in ("integer", "number"):
        return _numeric_fit(field, column)
    return 1


def _numeric_fit(field: str, column: Text) -> float:
    bare = [re.sub(r"(?<=\d)\s*[^\W\d_][\w/]*\.?$", "", text) for text in column.dictionary.to_pylist()]
    numbers = read_numbers(columns.recoded(column, bare), large=field == "year")[columns.filled(column)]
    if field == "year":
        of_an_era = np.isin(numbers, [*REPUBLIC.years, *BUDDHIST.years])
        return float(np.mean((numbers < 100) | ((numbers >= 1900) & (numbers <= 2100)) | of_an_era))
    # Small numbers in a long file are the codes of age groups, not ages.
    if field in ("age", "driver_age") and len(numbers) > 40 and not np.mean((numbers > 12) & (numbers < 99)):
        return 0
    lowest, highest = _NUMBER_RANGES.get(field, (0, 1e6))
    return float(np.mean((numbers >= lowest) & (numbers <= highest)))


def _is_distinctive(field: str, column: Text) -> bool:
    """Whether the values could hardly be anything else. Bare numbers never are."""
    tests = {"date": by_values.are_dates, "time": by_values.are_times, "position": by_values.are_positions}
    tests |= {"junction": by_values.are_junctions, "traffic_control": by_values.are_controls}
    if field in tests:
        return tests[field](column)
    if len(column.dictionary) > 40 or _fit(field, column) < 0.9:
        return False
    if field == "vehicle_type" and columns.share(column, is_just_a_vehicle) < 0.5:
        return False
    found = labels_found(column, field) - {"other"}
    # Damage is "slight" or "serious" too, but it is never "fatal", nor set against "injury".
    return len(found) >= 2 and (field != "severity" or "fatal" in found or {"injury", "damage_only"} <= found)
