"""The fields that are worked out from others, as SQL over the tables `crash`, `vehicle` and `person`."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from blackspot.ingest.columns import BARE_NUMBER
from blackspot.ingest.conflicts import Context, with_conflicts
from blackspot.ingest.values.ages import RANGE_FIELDS
from blackspot.records.fields import FIELDS, INVOLVEMENT_FLAGS, Level
from blackspot.store.engine import Connection
from blackspot.store.persistence.writing import as_enum
from blackspot.store.sql import listed, literal, quoted

Columns = Mapping[Level, Collection[str]]

AGE_BANDS = {"under_18": 18, "18_to_35": 36, "36_to_55": 56, "56_and_over": 10**6}  # each is below this age
TIME_BANDS = {6: "night", 10: "morning_peak", 16: "daytime", 19: "evening_peak", 23: "evening", 24: "night"}
VEHICLES_INVOLVED = {
    "involves_cyclist": ("bicycle",),
    "involves_motorcycle": ("motorcycle",),
    "involves_bus": ("bus",),
    "involves_goods": ("van", "goods"),
}
# These are nearly always among the hurt, so a list of casualties shows them. It does not show the lorry that hit them.
VULNERABLE = ("involves_pedestrian", "involves_cyclist", "involves_motorcycle")
# A list this long with no pedestrian, or no cyclist, comes from a source that does not list them.
LONG_LIST, SOMETIMES_UNLISTED = 300, ("involves_pedestrian", "involves_cyclist")
# Every table has these, so that a query need not ask first.
ALWAYS: dict[Level, dict[str, str]] = {
    "crash": {"crash_id": "VARCHAR", "date": "DATE", "time": "VARCHAR", "year": "INTEGER", "month": "INTEGER"}
    | {"weekday": "VARCHAR", "hour": "INTEGER", "longitude": "DOUBLE", "latitude": "DOUBLE"},
    "vehicle": {},
    "person": {"severity": "VARCHAR"},
}
# What one person or vehicle says about a crash flag. The highest among a crash's records decides. Each has the bits of
# those below it, so one bit_or finds the highest for all the flags that are packed into a number.
_NOT_CONCERNED, _CANNOT_TELL, _FAILS, _MAY_PASS, _PASSES = 0b0, 0b1, 0b11, 0b111, 0b1111
_FLAG_BITS, _FLAGS_PACKED = 4, 15
_PARTIES: tuple[Level, ...] = ("vehicle", "person")
_RIDERS = {
    "= 'bicycle'": "cyclist",
    "= 'motorcycle'": "motorcyclist",
    "IN ('car', 'taxi')": "car_occupant",
    "IS NOT NULL": "other",
}
_NOT_STATED = {"visitor": "'unknown'"}


def as_key(column: str) -> str:
    """SQL for a reference as a join key, without what a spreadsheet may have done to it."""
    bare = f"regexp_replace({column}, {', '.join(map(literal, BARE_NUMBER))})"
    return _cases({f"starts_with({column}, '0') OR ends_with({column}, '.0')": bare}, column)  # the pattern is slow


def _cases(tests: Mapping[str, object], otherwise: str = "NULL") -> str:
    """The value of the first test that holds."""
    return f"CASE {' '.join(f'WHEN {test} THEN {value}' for test, value in tests.items())} ELSE {otherwise} END"


def _labels(tests: Mapping[str, str], otherwise: str = "NULL") -> str:
    """The label of the first test that holds."""
    kind = as_enum(tests.values())
    return _cases({test: f"'{label}'::{kind}" for test, label in tests.items()}, f"({otherwise})::{kind}")


def _flag(test: str) -> str:
    return _labels({test: "yes", f"NOT ({test})": "no"})


def _is_aged(age: str, band: str, columns: Collection[str]) -> str:
    """Whether someone is in an age band. It is NULL where their recorded range lies partly inside it."""
    end = AGE_BANDS[band]
    start = max((limit for limit in AGE_BANDS.values() if limit < end), default=0)
    tests = [f"{age} >= {start} AND {age} < {end}"] if age in columns else []
    if (recorded := RANGE_FIELDS[age]) in columns:
        youngest = f"TRY_CAST(split_part({recorded}, ' ', 1) AS INT)"
        oldest = f"coalesce(TRY_CAST(split_part({recorded}, ' ', 3) AS INT), {max(AGE_BANDS.values()) - 1})"
        inside, outside = f"{youngest} >= {start} AND {oldest} < {end}", f"{youngest} >= {end} OR {oldest} < {start}"
        tests.append(_cases({inside: "true", outside: "false"}))
    return f"coalesce({', '.join(tests)})"


def _own_fields(columns: Collection[str]) -> dict[str, str]:
    """What follows from a record's own fields, whatever its level."""
    ksi = {"severity IN ('fatal', 'serious')": "yes", "severity IN ('slight', 'damage_only')": "no"}
    vehicles = {"vehicle_count >= 3": "three_or_more", "vehicle_count = 2": "two", "vehicle_count = 1": "one"}
    rules = {
        "weekend": ("weekday", _flag("weekday = 'saturday' OR weekday = 'sunday'")),
        "time_band": ("hour", _labels({f"hour < {end}": band for end, band in TIME_BANDS.items()})),
        "severity": ("severity", "coalesce(severity, 'unknown')"),
        "ksi": ("severity", _labels(ksi)),
        "dark": ("light", _flag("starts_with(light, 'dark')")),
        "slippery": ("surface", _flag("surface <> 'dry'")),
        "vehicle_band": ("vehicle_count", _labels(vehicles)),
        "visitor": ("visitor", "coalesce(visitor, 'unknown')"),
    }
    found = {name: expression for name, (source, expression) in rules.items() if source in columns}
    for age, recorded in RANGE_FIELDS.items():
        if age in columns or recorded in columns:
            found[f"{age}_band"] = _labels({_is_aged(age, band, columns): band for band in AGE_BANDS})
    if "casualty_class" in columns:
        kind = "vehicle_type" if "vehicle_type" in columns else "NULL::VARCHAR"
        users = {"casualty_class = 'pedestrian'": "pedestrian"}
        for test, user in _RIDERS.items():
            users[f"casualty_class IS NOT NULL AND {kind} {test}"] = user
        # A crash's row names one party, perhaps the driver at fault, and its flags may tell of the person who was hit.
        hit = zip(VULNERABLE, ("pedestrian", "cyclist", "motorcyclist"), strict=True)
        users |= {f"{flag} = 'yes'": user for flag, user in hit if flag in columns}
        found["road_user"] = _labels(users)
    return found


def _projection(columns: Collection[str], computed: dict[str, str], source: str) -> str:
    fields = [f"{computed.get(name, quoted(name))} AS {quoted(name)}" for name in dict.fromkeys([*columns, *computed])]
    return f"SELECT {', '.join(fields)} FROM {source}"


def statement(
    connection: Connection, level: Level, columns: Columns, *, uninjured_drivers: bool, context: Context
) -> str:
    """SQL for a level's records with their derived fields. Derive vehicles first, then people, then crashes."""
    if level == "vehicle":
        return _projection(columns["vehicle"], _own_fields(columns["vehicle"]), "vehicle")
    return _people(columns) if level == "person" else _crashes(connection, columns, uninjured_drivers, context)


def _people(columns: Columns) -> str:
    """A person's vehicle is the one that they were in, or that struck them."""
    own, source = list(columns["person"]), "person"
    if {"vehicle_ref", "vehicle_type"} <= set(columns.get("vehicle", ())) and "vehicle_ref" in own:
        number = as_key("vehicle_ref")
        types = f"""SELECT _crash AS _in_crash, {number} AS _number, min(vehicle_type) AS _type
                    FROM vehicle GROUP BY ALL HAVING _type = max(vehicle_type)"""
        joined = f"person LEFT JOIN ({types}) ON _crash = _in_crash AND {number} = _number"
        kind = "coalesce(_type, vehicle_type)" if "vehicle_type" in own else "_type"
        source = f"({_projection(own, {'vehicle_type': kind}, joined)})"
        own.append("vehicle_type")
    return _projection(own, _own_fields(own), source)


def _is_long_without(connection: Connection, level: Level, test: str) -> bool:
    """Whether a table is a long list in which no record passes a test."""
    run = connection.execute
    if run(f"SELECT 1 FROM {level} WHERE {test} LIMIT 1").fetchall():
        return False
    return len(run(f"SELECT 1 FROM {level} LIMIT {LONG_LIST}").fetchall()) == LONG_LIST


def _tests(
    connection: Connection, level: Level, columns: Columns, uninjured_drivers: bool
) -> dict[str, tuple[str, str]]:
    """For each crash flag that a level can speak for: which of its records are concerned, and the test of one."""
    own = columns[level]
    tests: dict[str, tuple[str, str]] = {}
    if "vehicle_type" in own:
        # A pedestrian has no vehicle, and a passenger's is given with its driver.
        on_foot = "casualty_class IN ('pedestrian', 'passenger')" if "casualty_class" in own else "false"
        has_vehicle = f"vehicle_type IS NOT NULL OR NOT coalesce({on_foot}, false)"
        for name, kinds in VEHICLES_INVOLVED.items():
            lists_all = level == "vehicle" or uninjured_drivers or name in VULNERABLE
            test = f"vehicle_type IN {listed(kinds)}"
            tests[name] = (has_vehicle, test if lists_all else f"nullif({test}, false)")
    if "casualty_class" in own:
        tests["involves_pedestrian"] = ("true", "casualty_class = 'pedestrian'")
    for name in (name for name in SOMETIMES_UNLISTED if name in tests):
        concerned, test = tests[name]
        if _is_long_without(connection, level, test):
            tests[name] = (concerned, "NULL::BOOLEAN")
    if "visitor" in own:
        tests["visitor"] = ("true", "nullif(visitor, 'unknown') = 'yes'")

    driver = "driver" if uninjured_drivers else "injured_driver"
    hurt = "severity <> 'damage_only'"
    motorised = "vehicle_type IS DISTINCT FROM 'bicycle'" if "vehicle_type" in own else "true"
    is_driver = f"casualty_class = 'driver' AND {motorised} AND {'true' if uninjured_drivers else hurt}"
    for trait in ("age_band", "sex"):
        groups = []
        if level == "person" and trait in own:
            groups.append(("casualty", trait, hurt))
        # Only where no table describes drivers as such are they looked for among the people.
        if f"driver_{trait}" in own:
            groups.append((driver, f"driver_{trait}", motorised))
        elif {trait, "casualty_class"} <= set(own) and not any(f"driver_{trait}" in c for c in columns.values()):
            groups.append((driver, trait, is_driver))
        for prefix, column, concerned in groups:
            for value in FIELDS[trait].values:
                age = column.removesuffix("_band")
                test = _is_aged(age, value, own) if RANGE_FIELDS.get(age) in own else f"{column} = '{value}'"
                tests[f"{prefix}_{value}"] = (concerned, test)
    return tests


def _said(tests: Mapping[str, tuple[str, str]]) -> str:
    """SQL for what one record says about some flags, packed into a number. Whether it is concerned may be NULL."""
    surely, perhaps = defaultdict(list), defaultdict(list)
    for i, (name, (concerned, test)) in enumerate(tests.items()):
        unsure = _MAY_PASS if name in INVOLVEMENT_FLAGS else _CANNOT_TELL
        passes, fails, unknown = (f"{verdict << i * _FLAG_BITS}::BIGINT" for verdict in (_PASSES, _FAILS, unsure))
        surely[concerned].append(f"CASE ({test}) WHEN true THEN {passes} WHEN false THEN {fails} ELSE {unknown} END")
        perhaps[concerned].append(_cases({f"NOT ({test})": _NOT_CONCERNED}, unknown))
    return " | ".join(
        _cases({own: " | ".join(surely[own]), f"({own}) IS NULL": " | ".join(perhaps[own])}, str(_NOT_CONCERNED))
        for own in surely
    )


def _crashes(connection: Connection, columns: Columns, uninjured_drivers: bool, context: Context) -> str:
    """A flag is yes if any of the crash's people or vehicles passes its test, and no if all that can be told fail it.

    Those it does not concern tell nothing: beside a cyclist, a driver of unknown age leaves the drivers' ages unknown.
    A road user is absent only if every party can be told, and the vehicles are believed before the people.
    """
    source = "crash"
    verdicts = defaultdict(list)
    for level in [level for level in _PARTIES if level in columns]:
        tests, gathered = list(_tests(connection, level, columns, uninjured_drivers).items()), []
        for start in range(0, len(tests), _FLAGS_PACKED):
            number, packed = f"_{level}_{start}", dict(tests[start : start + _FLAGS_PACKED])
            gathered.append(f"bit_or({_said(packed)}) AS {number}")
            for i, name in enumerate(packed):
                verdicts[name].append(f"(({number} >> {i * _FLAG_BITS}) & {_PASSES})")
        if gathered:
            source += f" LEFT JOIN (SELECT _crash, {', '.join(gathered)} FROM {level} GROUP BY 1) USING (_crash)"
    computed = _own_fields(columns["crash"])
    for name, found in verdicts.items():
        verdict = f"greatest({', '.join(found)})" if len(found) > 1 else found[0]
        # The crash's own row may say that a cyclist was involved, though none was hurt and so none is listed.
        stated = computed.get(name, name) if name in columns["crash"] else _NOT_STATED.get(name, "NULL::TEXT")
        fails = (
            f"coalesce({', '.join(found)}) = {_FAILS}" if name in INVOLVEMENT_FLAGS else f"{verdict} <> {_CANNOT_TELL}"
        )
        passes = f"{verdict} = {_PASSES}" + f" OR {stated} = 'yes'" * (name in columns["crash"])
        outcomes = {passes: "yes", fails: "no"}
        computed[name] = _labels(outcomes, stated)
    flagged: Columns = {**columns, "crash": list(dict.fromkeys([*columns["crash"], *computed]))}
    return with_conflicts(_projection(columns["crash"], computed, source), flagged, context, as_key("vehicle_ref"))
