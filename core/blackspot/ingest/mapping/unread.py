"""Columns that look like a core meaning and were not read. They are named, so that a gap is never silent."""

from collections.abc import Iterator, Sequence

import numpy as np

from blackspot.ingest import columns
from blackspot.ingest.columns import Text
from blackspot.ingest.derive import LONG_LIST
from blackspot.ingest.mapping.profile import CORE_FIELDS
from blackspot.ingest.mapping.proposal import by_values
from blackspot.ingest.mapping.proposal.count_columns import count_column_named, counts_crashes
from blackspot.ingest.mapping.proposal.guess import labels_found, sampled
from blackspot.ingest.mapping.recognise import Plan
from blackspot.ingest.parts import Part
from blackspot.ingest.reading.features import GEOMETRY
from blackspot.ingest.values.numbers import read_numbers
from blackspot.ingest.values.phrases import named_in_crash_type
from blackspot.ingest.values.times import split_off_time
from blackspot.ingest.vocabulary import (
    fields_for_header,
    has_word,
    header_words,
    hinted_fields,
    names_a_crash,
    word_list,
)
from blackspot.records.meanings import Check, CoreMeaning
from blackspot.records.spelling import folded

_MOST_NAMED, _MOST_GRADES, _MOST_KINDS = 6, 7, 40
# For each flag: who they are, and the field and value that give it in a table of people or vehicles.
_LISTED_AS = {
    "involves_pedestrian": ("pedestrians", "casualty_class", "pedestrian"),
    "involves_cyclist": ("cyclists", "vehicle_type", "bicycle"),
}
_WHAT: dict[CoreMeaning, tuple[str, str]] = {
    "date": ("the crash's date", "--column date=HEADER"),
    "time": ("the crash's time", "--column time=HEADER"),
    "place": ("coordinates", "--column x=HEADER --column y=HEADER"),
    "severity": ("severity", "--column severity=HEADER or --column killed=HEADER"),
    "road_users": ("the road users", "--column road_users=HEADER"),
}


def unread_columns(plan: Plan) -> Iterator[Check]:
    """Report unread columns that look like a core meaning. A joined table can supply it; another year's cannot."""
    mapped = {sheet: plan.profile.tables[table].resolve(sheet.columns) for sheet, table in plan.tables.items()}
    fields = {s: {*own, *(("longitude",) if GEOMETRY[0] in s.columns else ())} for s, own in mapped.items()}
    decided = {*map(folded, (*plan.profile.ignore, *plan.profile.leave_out))} - {*map(folded, plan.unsafe)}
    found: dict[CoreMeaning, dict[str, None]] = {}
    for sheet in {tuple(sheet.columns): sheet for sheet in plan.tables}.values():
        joined = fields[sheet].union(*(own for other, own in fields.items() if sheet.likeness(other) < 0.5))
        lacking = [meaning for meaning, own in CORE_FIELDS.items() if joined.isdisjoint(own)]
        used = {header for options in mapped[sheet].values() for headers in options for header in headers}
        unused = [header for header in sheet.columns if header not in used and folded(header) not in decided]
        if not joined & {"date", "day"}:  # a year alone does not excuse a date that cannot be read
            dates = [
                h for h in unused if fields_for_header(h).get("date") == (0, 0) and len(sheet.columns[h].dictionary)
            ]
            found.setdefault("date", {}).update(dict.fromkeys(dates))
        if {"killed", "any_killed"} >= joined & set(CORE_FIELDS["severity"]) != set():  # the dead are not everyone
            hurt = (h for h in unused if _may_tell_of_the_injured(h, sheet.columns[h]))
            found.setdefault("severity", {}).update(dict.fromkeys(hurt))
        sample = {h: c for h, c in sampled(sheet).items() if len(c.dictionary)} if lacking else {}
        if "time" in lacking and any(split_off_time(sample[h])[1] for h in used & sample.keys()):
            lacking.remove("time")
        sample = {header: sample[header] for header in unused if header in sample}
        for meaning in lacking:
            found.setdefault(meaning, {}).update(dict.fromkeys(_look_like(meaning, sample, list(sheet.columns))))
    for meaning, headers in found.items():
        if shown := tuple(headers)[:_MOST_NAMED]:
            what, option = _WHAT[meaning]
            sentence = (
                f"{', '.join(f'“{header}”' for header in shown)} may hold {what}, but could not be read or confirmed, "
                f"so it is unknown. Map it on the Import page, or with {option}."
            )
            yield Check(meaning, sentence, is_doubt=True, columns=shown)


def unread_road_users(plan: Plan, parts: Sequence[Part]) -> Iterator[Check]:
    """Where road users were read but no pedestrian or no cyclist, say so, and name any column that mentions them."""
    tables = {sheet: plan.profile.tables[table] for sheet, table in plan.tables.items()}
    read = [(name, column) for part in parts for name, column in part.fields.items()]
    if not all(table.layout for table in tables.values()) or not any(n in CORE_FIELDS["road_users"] for n, _ in read):
        return
    decided = {*map(folded, (*plan.profile.ignore, *plan.profile.leave_out))} - {*map(folded, plan.unsafe)}
    for flag, (who, field, value) in _LISTED_AS.items():
        if any(name == flag or (name == field and value in column.dictionary.to_pylist()) for name, column in read):
            continue
        mentions = {
            header: None
            for sheet in tables
            for header, column in sheet.columns.items()
            if len(column.dictionary) <= _MOST_KINDS and folded(header) not in decided
            if any(named_in_crash_type(label) == {flag} for label in column.dictionary.to_pylist())
        }
        if shown := tuple(mentions)[:_MOST_NAMED]:
            sentence = (
                f"No {who} were found, though {', '.join(f'“{header}”' for header in shown)} may name some. "
                f"Map it on the Import page, or with --column {flag}=HEADER."
            )
            yield Check("road_users", sentence, is_doubt=True, columns=shown)
        elif sum(map(len, tables)) >= LONG_LIST:
            yield Check("road_users", f"No {who} were found, so it is unknown which crashes involved them.")


def ignored_crash_counts(plan: Plan) -> Iterator[str]:
    """A note for each sheet in which a few rows claim to stand for several crashes."""
    for sheet in plan.tables:
        if header := counts_crashes(sheet):
            rows = int(np.sum(read_numbers(sheet.columns[header], large=True) > 1))
            yield f"Each row of {sheet.name} is counted once. Rows in which “{header}” is more than 1: {rows:,}."


def _look_like(meaning: CoreMeaning, sample: dict[str, Text], headers: list[str]) -> Iterator[str]:
    if meaning == "place":
        yield from (header for pair in by_values.coordinate_pairs(sample, headers) for header in pair.values())
    for header, column in sample.items():
        if has_word(header, "other_event"):
            continue
        words = [header, *(word.rstrip("0123456789") for word in header_words(header) if len(word) > 3)]
        is_named = any(not fields_for_header(word).keys().isdisjoint(CORE_FIELDS[meaning]) for word in words)
        has_digits = columns.share(column, lambda text: any(map(str.isdigit, text))) > 0.5
        if meaning == "date":
            is_like = (has_digits and _names_a_date(words)) or by_values.are_dates(column)
        elif meaning == "time":
            is_like = (is_named and has_digits) or by_values.are_times(column)
        elif meaning == "place":
            is_like = is_named and columns.share(column, _has_a_long_number) > 0.5
        else:
            is_like = is_named and len(column.dictionary) <= 300
            is_like |= meaning == "severity" and _may_be_severity(header, column)
        if is_like:
            yield header


def _may_be_severity(header: str, column: Text) -> bool:
    """A count of casualties, or a few grades: known labels, or codes under “Class” or a cut header like “Accdn_S”."""
    if count_column_named(header) or len(column.dictionary) > _MOST_GRADES:
        return bool(count_column_named(header))
    stem = "".join(word for word in header_words(header) if word not in word_list("crash"))
    is_cut_short = bool(stem) and any(word.startswith(stem) for word in ("severity", "gravedad"))
    is_hinted = "severity" in hinted_fields(header) and names_a_crash(header)
    return is_cut_short or is_hinted or bool(labels_found(column, "severity") & {"fatal", "injury"})


def _may_tell_of_the_injured(header: str, column: Text) -> bool:
    named = {field for word in header_words(header) for field in fields_for_header(word)}
    is_few = 0 < len(column.dictionary) <= _MOST_KINDS
    return is_few and not named.isdisjoint(("injured", "seriously_injured", "slightly_injured"))


def _names_a_date(words: list[str]) -> bool:
    return any(fields_for_header(word).get(field) == (0, 0) for word in words for field in ("date", "year"))


def _has_a_long_number(text: str) -> bool:
    """An address under “Location” has numbers too, but short ones."""
    return sum(map(str.isdigit, text)) >= max(5, len(text) / 2)
