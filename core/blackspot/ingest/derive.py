"""The fields that are worked out from others, as SQL over the tables `crash`, `vehicle` and `person`."""

from collections.abc import Collection, Mapping

from blackspot.records.fields import FIELDS, Level
from blackspot.store.sql import listed, quoted

Columns = Mapping[Level, Collection[str]]

AGE_BANDS = {"under_18": 18, "18_to_35": 36, "36_to_55": 56, "56_and_over": 10**6}  # each is below this age
TIME_BANDS = {6: "night", 10: "morning_peak", 16: "daytime", 19: "evening_peak", 23: "evening", 24: "night"}
_INVOLVED = {"cyclist": ("bicycle",), "motorcycle": ("motorcycle",), "bus": ("bus",), "goods": ("van", "goods")}
# Every table has these, so that a query need not ask first.
ALWAYS: dict[Level, dict[str, str]] = {
    "crash": {"crash_id": "VARCHAR", "date": "DATE", "time": "VARCHAR", "year": "INTEGER", "month": "INTEGER"}
    | {"weekday": "VARCHAR", "hour": "INTEGER", "longitude": "DOUBLE", "latitude": "DOUBLE"},
    "vehicle": {},
    "person": {"severity": "VARCHAR"},
}


def _flag(test: str) -> str:
    return f"CASE ({test}) WHEN true THEN 'yes' WHEN false THEN 'no' END"


def _age_band(age: str) -> str:
    return "CASE " + " ".join(f"WHEN {age} < {limit} THEN '{band}'" for band, limit in AGE_BANDS.items()) + " END"


def _own_fields(columns: Collection[str]) -> dict[str, str]:
    """What follows from a record's own fields, whatever its level."""
    time_band = "CASE " + " ".join(f"WHEN hour < {end} THEN '{band}'" for end, band in TIME_BANDS.items()) + " END"
    vehicles = "CASE WHEN vehicle_count >= 3 THEN 'three_or_more' WHEN vehicle_count = 2 THEN 'two' WHEN vehicle_count = 1 THEN 'one' END"
    rules = {
        "weekend": ("weekday", _flag("weekday = 'saturday' OR weekday = 'sunday'")),
        "time_band": ("hour", time_band),
        "severity": ("severity", "coalesce(severity, 'unknown')"),
        "ksi": (
            "severity",
            "CASE WHEN severity IN ('fatal', 'serious') THEN 'yes' WHEN severity IN ('slight', 'damage_only') THEN 'no' END",
        ),
        "dark": ("light", _flag("starts_with(light, 'dark')")),
        "slippery": ("surface", _flag("surface <> 'dry'")),
        "vehicle_band": ("vehicle_count", vehicles),
        "age_band": ("age", _age_band("age")),
        "driver_age_band": ("driver_age", _age_band("driver_age")),
        "visitor": ("visitor", "coalesce(visitor, 'unknown')"),
    }
    found = {name: expression for name, (source, expression) in rules.items() if source in columns}
    if "casualty_class" in columns:
        kind = "vehicle_type" if "vehicle_type" in columns else "NULL::VARCHAR"
        found["road_user"] = f"""CASE WHEN casualty_class = 'pedestrian' THEN 'pedestrian'
            WHEN casualty_class IS NULL OR {kind} IS NULL THEN NULL
            WHEN {kind} = 'bicycle' THEN 'cyclist' WHEN {kind} = 'motorcycle' THEN 'motorcyclist'
            WHEN {kind} IN ('car', 'taxi') THEN 'car_occupant' ELSE 'other' END"""
    return found


def _projection(columns: Collection[str], computed: dict[str, str], source: str) -> str:
    fields = [f"{computed.get(name, quoted(name))} AS {quoted(name)}" for name in dict.fromkeys([*columns, *computed])]
    return f"SELECT {', '.join(fields)} FROM {source}"


def statement(level: Level, columns: Columns, *, uninjured_drivers: bool) -> str:
    """A level with its derived fields. Vehicles must be derived first, then people, then crashes."""
    if level == "vehicle":
        return _projection(columns["vehicle"], _own_fields(columns["vehicle"]), "vehicle")
    return _people(columns) if level == "person" else _crashes(columns, uninjured_drivers)


def _people(columns: Columns) -> str:
    """A person's vehicle is the one that they were in, or that struck them."""
    own, source = list(columns["person"]), "person"
    if {"vehicle_ref", "vehicle_type"} <= set(columns.get("vehicle", ())) and "vehicle_ref" in own:
        kind = "coalesce(its_type, vehicle_type)" if "vehicle_type" in own else "its_type"
        types = "SELECT _crash, vehicle_ref, min(vehicle_type) AS its_type FROM vehicle GROUP BY ALL"
        source = (
            f"({_projection(own, {'vehicle_type': kind}, f'person LEFT JOIN ({types}) USING (_crash, vehicle_ref)')})"
        )
        own.append("vehicle_type")
    return _projection(own, _own_fields(own), source)


def _tests(level: Level, columns: Collection[str], driver: str, *, drivers_here: bool) -> dict[str, str]:
    """For each crash flag, a test of one person or vehicle: true, false, or NULL where it cannot be told."""
    tests = {}
    if "vehicle_type" in columns:
        tests |= {f"involves_{name}": f"vehicle_type IN {listed(kinds)}" for name, kinds in _INVOLVED.items()}
    if "casualty_class" in columns:
        tests["involves_pedestrian"] = "casualty_class = 'pedestrian'"
    if "visitor" in columns:
        tests["visitor"] = "nullif(visitor, 'unknown') = 'yes'"
    motorised = "vehicle_type IS DISTINCT FROM 'bicycle'" if "vehicle_type" in columns else "true"
    groups = [("casualty", "", "severity <> 'damage_only'")] if level == "person" else []
    if drivers_here and level == "vehicle":
        groups.append((driver, "driver_", motorised))
    elif drivers_here and "casualty_class" in columns:
        groups.append((driver, "", f"casualty_class = 'driver' AND {motorised}"))
    for prefix, column_prefix, belongs in groups:
        for column in (f"{column_prefix}age_band", f"{column_prefix}sex"):
            for value in FIELDS[column].values if column in columns else ():
                tests[f"{prefix}_{value}"] = f"({belongs}) AND {column} = '{value}'"
    return tests


def _crashes(columns: Columns, uninjured_drivers: bool) -> str:
    """A flag is yes if any of the crash's people or vehicles passes its test, no if all that can be told fail it.

    All of one table's tests are packed into two integers, so that the join stays narrow.
    """
    driver = "driver" if uninjured_drivers else "injured_driver"
    drivers_level = "vehicle" if {"driver_age", "driver_sex"} & set(columns.get("vehicle", ())) else "person"
    source = "crash"
    passes: dict[str, list[str]] = {}
    fails: dict[str, list[str]] = {}
    for level in ("vehicle", "person"):
        if level in columns and (tests := _tests(level, columns[level], driver, drivers_here=level == drivers_level)):
            passed, failed = (
                " + ".join(f"(({test}) IS {outcome})::INTEGER * {1 << bit}" for bit, test in enumerate(tests.values()))
                for outcome in ("TRUE", "FALSE")
            )
            packed = f"SELECT _crash, bit_or({passed}) AS _{level}_yes, bit_or({failed}) AS _{level}_no FROM {level} GROUP BY 1"
            source += f" LEFT JOIN ({packed}) USING (_crash)"
            for bit, name in enumerate(tests):
                passes.setdefault(name, []).append(f"_{level}_yes & {1 << bit} > 0")
                fails.setdefault(name, []).append(f"_{level}_no & {1 << bit} > 0")
    computed = _own_fields(columns["crash"])
    for name in passes:
        otherwise = computed.get(name) or (
            name if name in columns["crash"] else "'unknown'" if name == "visitor" else "NULL::TEXT"
        )
        computed[name] = (
            f"CASE WHEN {' OR '.join(passes[name])} THEN 'yes' WHEN {' OR '.join(fails[name])} THEN 'no' ELSE {otherwise} END"
        )
    return _projection(columns["crash"], computed, source)
