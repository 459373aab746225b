"""How a correction names its record, and how that record is found again after its source has revised it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from blackspot.ingest.cleaning.settings import Correction
from blackspot.ingest.staging import Staging, as_text, row_number
from blackspot.records.version import NO_REFERENCE
from blackspot.store.sql import listed, quoted

_TELLS_APART = ("vehicle_ref", "casualty_class", "sex", "age", "driver_sex", "driver_age", "severity")
_DETAIL = re.compile(rf"({'|'.join(_TELLS_APART)})=(.*?)(?= (?:{'|'.join(_TELLS_APART)})=| #\d+$)")


@dataclass(frozen=True)
class Record:
    """A record as its source gives it, every value as text. `name` is how a correction refers to it."""

    crash: int
    number: int
    name: Correction
    values: dict[str, str | None]


def records_of(staging: Staging, crash_ids: Iterable[str]) -> list[Record]:
    """The crashes with these references, each followed by its vehicles and people."""
    found: dict[int, list[Record]] = {}
    spellings = {
        form for own in crash_ids for form in (own, _bare(own), f"{_bare(own)}.0" if _bare(own).isdigit() else own)
    }
    for level in staging.levels:
        fields = ", ".join(
            f"{as_text(name)} AS {quoted(name)}" for name in staging.types(level) if not name.startswith("_")
        )
        chosen = f"crash_id IN {listed(spellings)}" if level == "crash" else f"_crash IN {listed(found)}"
        statement = f"""SELECT _crash, {row_number(level)} AS _number, {fields}
                        FROM {staging.tables[level]} WHERE {chosen} ORDER BY 2"""
        seen: Counter[tuple[int, str]] = Counter()
        for values in staging.connection.sql(statement).to_arrow_table().to_pylist():
            crash, number = values.pop("_crash"), values.pop("_number")
            if level == "crash":
                when = values["date"] or "-".join(filter(None, (values["year"], values["month"])))
                place = (
                    f"{float(values['longitude']):.5f} {float(values['latitude']):.5f}" if values["longitude"] else ""
                )
                found[crash] = [
                    Record(crash, number, Correction(crash_id=values["crash_id"], when=when, place=place), values)
                ]
            else:
                likeness = " ".join(f"{name}={values[name]}" for name in _TELLS_APART if values.get(name))
                seen[crash, likeness] += 1
                name = found[crash][0].name.model_copy(
                    update={"level": level, "record": f"{likeness} #{seen[crash, likeness]}"}
                )
                found[crash].append(Record(crash, number, name, values))
    alike = defaultdict(list)
    for records in found.values():
        alike[records[0].name].append(records)
    for duplicates in alike.values():
        for position, records in enumerate(duplicates if len(duplicates) > 1 else (), start=1):
            records[:] = [replace(r, name=r.name.changed(twin=f"{position} of {len(duplicates)}")) for r in records]
    return [record for records in found.values() for record in records]


def _bare(name: str) -> str:
    """A reference, or the name of a person or vehicle, without the “.0” that earlier releases stored with numbers."""
    return re.sub(r"^((?:vehicle_ref=)?\d+)\.0(?= |$)", r"\1", name)


def name_among(record: Record, records: Iterable[Record]) -> Correction:
    """The record's name, with those of the other people or vehicles of its crash."""
    fellows = (r for r in records if (r.crash, r.name.level) == (record.crash, record.name.level) and r != record)
    return record.name.changed(others=[fellow.name.record for fellow in fellows])


def find_records(
    staging: Staging, names: Sequence[Correction], *, stable_key: bool
) -> list[tuple[Record | None, list[Record]]]:
    """Find corrections' records again: for each name, its staged record, if any, and all the records of its crash."""
    renamed = _renamed(staging, names)
    references = [renamed.get(name, name.crash_id) for name in names]
    by_reference = defaultdict(list)
    for record in records_of(staging, references) if names else ():
        by_reference[_bare(record.name.crash_id)].append(record)
    families = [_family(n, by_reference[_bare(own)], stable_key) for n, own in zip(names, references, strict=True)]
    return [(_member(name, family), family) for name, family in zip(names, families, strict=True)]


def _renamed(staging: Staging, names: Sequence[Correction]) -> dict[Correction, str]:
    """A reference that was made from a crash's content changes with it. The only crash at its day and place is it.

    Not so for a removal or a duplicate, whose crash the source may have dropped in favour of the other.
    """
    made = [n for n in names if re.fullmatch(rf"{NO_REFERENCE}\w+-1", n.crash_id) and n.place and n.field]
    if not made:
        return {}
    statement = f"""SELECT date::TEXT, printf('%.5f %.5f', longitude, latitude), min(crash_id)
                    FROM {staging.tables["crash"]} WHERE date::TEXT IN {listed({name.when for name in made})}
                    GROUP BY 1, 2 HAVING count(*) = 1"""
    alone = {(day, place): own for day, place, own in staging.connection.execute(statement).fetchall()}
    return {name: alone[name.when, name.place] for name in made if (name.when, name.place) in alone}


def _family(correction: Correction, records: list[Record], stable_key: bool) -> list[Record]:
    """The one crash that a correction means, with its vehicles and people."""
    crashes = [record for record in records if record.name.level == "crash"]
    meant = [
        c.crash
        for c in crashes
        if (c.name.when, c.name.place) == (correction.when, correction.place)
        # A crash that was alone when it was corrected comes before any duplicate that was appended since.
        and (c.name.twin == correction.twin or (not correction.twin and c.name.twin.startswith("1 of")))
    ]
    if not meant and not correction.twin:
        meant = [
            c.crash
            for c in crashes
            if (stable_key and len(crashes) == 1)
            or (c.name.when and c.name.when == correction.when)
            or (c.name.place and c.name.place == correction.place)
        ]
    return [record for record in records if len(meant) == 1 and record.crash == meant[0]]


def _member(name: Correction, family: list[Record]) -> Record | None:
    """The record with this name, or else the one newly described record that is plainly most like it."""
    present = {_bare(record.name.record): record for record in family if record.name.level == name.level}
    own, others = _bare(name.record), {_bare(other) for other in name.others or ()}
    if own in present:
        return present[own]
    candidates = sorted(present.keys() - others, key=lambda other: _unlikeness(own, other))
    if not candidates:
        return None
    best, gap = candidates[0], _unlikeness(own, candidates[0])
    rivals = [_unlikeness(own, other) for other in candidates[1:]]
    rivals += [_unlikeness(gone, best) for gone in others - present.keys()]
    most_revised = 1 if name.others is None else max(1, len(_DETAIL.findall(own)) // 2)
    return present[best] if gap[0] <= most_revised and all(gap < rival for rival in rivals) else None


def _unlikeness(one: str, other: str) -> tuple[int, int]:
    """How many details two names give differently, and how many only one of them gives."""
    a, b = (dict(_DETAIL.findall(name)) for name in (one, other))
    return sum(a[detail] != b[detail] for detail in a.keys() & b.keys()), len(a.keys() ^ b.keys())
