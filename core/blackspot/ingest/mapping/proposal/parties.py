"""Finding road users who have no rows of their own: in numbered columns, in lists and in the type of crash."""

import re
from collections import defaultdict

from blackspot.ingest import columns
from blackspot.ingest.columns import Text
from blackspot.ingest.mapping.profile import MAPPABLE
from blackspot.ingest.mapping.proposal.count_columns import names_a_role
from blackspot.ingest.mapping.proposal.guess import BY_HEADER, BY_VALUES, Guess
from blackspot.ingest.mapping.readers.road_users import list_separator
from blackspot.ingest.reading.sheet import Sheet
from blackspot.ingest.values.categories import Meanings, meanings_of
from blackspot.ingest.values.phrases import is_just_a_vehicle, named_in_crash_type, vehicle_named_in
from blackspot.ingest.vocabulary import fields_for_header, has_word, header_words
from blackspot.records.fields import INVOLVEMENT_FLAGS, Level

Guesses = dict[str, list[Guess]]
_NUMBER = re.compile(r"(?<!\d)\d\d?(?!\d)|(?<=[ _])[A-Fa-f](?=[ _]|$)")
_MOST_LABELS, _MOST_DEGREES = 200, 12


def with_listed_parties(sheet: Sheet, guesses: Guesses, *, has_rows_of_people: bool) -> Guesses:
    """Add guesses for road users in numbered columns (“usager1”, “usager2”…) or in lists such as “Car; Bus”."""
    series = defaultdict(list, {} if has_rows_of_people else _vehicles_by_role(sheet))
    by_role = {header for headers in series.values() for header in headers}
    for header in sheet.columns:
        if header not in by_role and not has_word(header, "other_event"):
            series[" ".join(header_words(_NUMBER.sub(" ", header, count=1)))].append(header)
    found: Guesses = {}
    for stem, headers in series.items():
        cells = [sheet.columns[header] for header in headers]
        named = fields_for_header(stem).keys() | {f for word in stem.split() for f in fields_for_header(word)}
        if len(headers) == 1 and ("vehicle_type" in guesses or not _starts_with_a_vehicle(cells[0])):
            continue
        separator = list_separator(cells[0])
        if len(headers) == 1 and not (separator or "vehicle_type" in named):
            continue
        for field in ("vehicle_type", "casualty_class", "person_severity") if len(headers) > 1 else ("vehicle_type",):
            fit, values = _fit(field, cells, separator)
            is_named = field in named or (field == "person_severity" and "severity" in named)
            # Damage is "slight" or "serious" too, but it is never "fatal".
            is_distinctive = len(values) > 1 and (field != "person_severity" or "fatal" in values)
            if field == "vehicle_type" and is_distinctive and not separator:
                is_distinctive = columns.share(cells[0], is_just_a_vehicle) >= 0.5
            if field == "person_severity" and not is_distinctive:
                is_named = field in fields_for_header(stem)
            is_best = field not in found or fit > found[field][0].fit
            if is_best and fit >= (0.5 if is_named else 0.8 if is_distinctive else 2):
                found[field] = [Guess(field, h, BY_HEADER if is_named else BY_VALUES, 0, fit) for h in headers]
    roles = [header for header, column in sheet.columns.items() if _is_a_role_s_injury(header, column)]
    if len(roles) > 1 and not has_rows_of_people:
        numbered = [guess.header for guess in found.get("person_severity", ())]
        found["person_severity"] = [
            Guess("person_severity", h, BY_HEADER, 0, 1) for h in dict.fromkeys(numbered + roles)
        ]
    taken = {guess.header for own in found.values() for guess in own}
    # A column that its own header names, or that the user chose, is not overruled.
    sure = {f for f, own in guesses.items() if own[0].place < 0 or (own[0].basis <= 1 and own[0].header not in taken)}
    others = {field: own for field, own in guesses.items() if field in sure or own[0].header not in taken}
    return others | {field: own for field, own in found.items() if field not in sure}


def _vehicles_by_role(sheet: Sheet) -> dict[str, list[str]]:
    """“Accused vehicle” and “Victim vehicle” are a series too. A column that is seldom filled is no party."""
    series: dict[str, list[str]] = defaultdict(list)
    for header, column in sheet.columns.items():
        stem = " ".join(header_words(header)[1:])
        is_qualified = "vehicle_type" in fields_for_header(stem) and not fields_for_header(header)
        if is_qualified and not has_word(header, "other_event") and column.null_count < 0.7 * len(column):
            series[stem] += [header] if _fit("vehicle_type", [column], None)[0] >= 0.5 else []
    return {stem: headers for stem, headers in series.items() if len(headers) > 1}


def _starts_with_a_vehicle(column: Text) -> bool:
    return any(vehicle_named_in(re.split("[;|/,+]| - ", text)[0]) for text in column.dictionary[:10].to_pylist())


def _is_a_role_s_injury(header: str, column: Text) -> bool:
    """“Driver injury” and “Pedestrian injury” each tell only a part of a crash's severity."""
    if not names_a_role(header) or has_word(header, "other_event") or len(column.dictionary) > _MOST_DEGREES:
        return False
    return _fit("person_severity", [column], None)[0] >= 0.8


def _fit(field: str, cells: list[Text], separator: str | None) -> tuple[float, set[str]]:
    """The share of the labels that stand for a value of the field, and those values."""
    weights: dict[str, int] = defaultdict(int)
    for column in cells:
        counts = columns.counts(column)
        for position in (-counts).argsort(kind="stable")[:_MOST_LABELS].tolist():
            text = column.dictionary[position].as_py()
            for item in text.split(separator) if separator else [text]:
                weights[item.strip()] += int(counts[position])
    meanings = meanings_of(list(weights), MAPPABLE[field], Meanings())
    told = [(weight, value) for weight, value in zip(weights.values(), meanings, strict=True) if value != ""]
    read = sum(weight for weight, value in told if value)
    return read / max(1, sum(weight for weight, _ in told)), {value for _, value in told if value}


def add_crash_types(guessed: dict[Sheet, Guesses], levels: dict[Sheet, Level | None]) -> None:
    """Read road users from the type of crash, where no table of people or vehicles and no flag tells of them."""
    listed = {field for sheet, own in guessed.items() if levels[sheet] != "crash" for field in own}
    for sheet, guesses in guessed.items():
        rivals = [h for h in sheet.columns if "collision_type" in fields_for_header(h)]
        headers = [guess.header for guess in guesses.get("collision_type", ())] + rivals
        if "involves_pedestrian" not in guesses and levels[sheet] == "crash":
            used = {guess.header for own in guesses.values() for guess in own}
            headers += [h for h, column in sheet.columns.items() if h not in used and _holds_crash_types(h, column)]
        for header in dict.fromkeys(headers):
            labels = columns.commonest(sheet.columns[header], _MOST_LABELS)
            named = {flag for label in labels for flag in named_in_crash_type(label)}
            for flag in INVOLVEMENT_FLAGS:
                is_listed = "vehicle_type" in listed or (flag == "involves_pedestrian" and "casualty_class" in listed)
                if flag == "involves_pedestrian" and is_listed and "casualty_class" not in listed:
                    is_listed = any(_names_pedestrians(other, own) for other, own in guessed.items())
                if flag in named and flag not in guesses and not is_listed:
                    guesses[flag] = [Guess(flag, header, BY_VALUES, 0, 1)]


def _holds_crash_types(header: str, column: Text) -> bool:
    """Whether labels such as “Rear end” show types of crash. A narrative has more texts, which mix the types."""
    if len(column.dictionary) > _MOST_LABELS or has_word(header, "narrative"):
        return False
    if not any("vehicles" in named_in_crash_type(label) for label in column.dictionary[:_MOST_DEGREES].to_pylist()):
        return False
    named = [named_in_crash_type(label) for label in column.dictionary.to_pylist()]
    is_mixed = any({"vehicles", "involves_pedestrian"} <= own for own in named)
    return not is_mixed and columns.spread(column, [*map(bool, named)], False).mean() >= 0.5


def _names_pedestrians(sheet: Sheet, guesses: Guesses) -> bool:
    cells = [sheet.columns[guess.header] for guess in guesses.get("vehicle_type", ())]
    return "pedestrian" in _fit("casualty_class", cells, None)[1]
