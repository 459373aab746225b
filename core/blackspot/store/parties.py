"""SQL that finds the person or driver whom a crash's flag, such as `casualty_under_18`, is about.

The tests repeat those by which `ingest.derive` sets the flags.
"""

from collections.abc import Iterable

from blackspot.records.fields import FIELDS, Level
from blackspot.records.selection import Condition
from blackspot.records.version import Version

# Each flag's party, and the field and value that the party has.
FLAGS = {
    f"{party}_{value}": (party, trait, value)
    for party in ("casualty", "injured_driver", "driver")
    for trait in ("age_band", "sex")
    for value in FIELDS[trait].values
}


def party_of(condition: Condition) -> str | None:
    """Whom a condition asks for, if it is such a flag. “No” is said of a whole crash, and so asks for nobody."""
    variable = condition.variable
    is_flag = variable.level == "crash" and variable.column in FLAGS and not variable.grouped
    return FLAGS[variable.column][0] if is_flag and condition.values == ("yes",) else None


def is_about_people(condition: Condition) -> bool:
    """Whether a condition picks out some of the people in a crash, so that only they are counted."""
    return condition.variable.level == "person" or party_of(condition) in ("casualty", "injured_driver")


def casualty_tests(version: Version, conditions: Iterable[Condition]) -> list[str]:
    """The tests of one person, one for each trait that flags ask of a casualty or an injured driver."""
    tests = []
    for party in ("casualty", "injured_driver"):
        for trait, values in _wanted(conditions, party).items():
            column = next((name for name in (trait, f"driver_{trait}") if version.has(name, "person")), None)
            if column and (party == "casualty" or version.has("casualty_class", "person")):
                role = "" if party == "casualty" else f" AND {_drives(version, 'person')}"
                tests.append(f"person.{column} IN {values} AND person.severity <> 'damage_only'{role}")
    return tests


def driver_test(version: Version, conditions: Iterable[Condition]) -> tuple[Level, str] | None:
    """The table and the test of one driver, where flags ask for both an age and a sex."""
    wanted = _wanted(conditions, "driver") or _wanted(conditions, "injured_driver")
    places: tuple[tuple[Level, str], ...] = (("vehicle", "driver_"), ("person", "driver_"), ("person", ""))
    for level, prefix in places if len(wanted) > 1 else ():
        if all(version.has(prefix + trait, level) for trait in wanted):
            tests = [f"{level}.{prefix}{trait} IN {values}" for trait, values in wanted.items()]
            return level, " AND ".join([*tests, _motorised(version, level) if prefix else _drives(version, level)])
    return None


def _wanted(conditions: Iterable[Condition], party: str) -> dict[str, list[str]]:
    """Nobody has two ages, so two flags of one trait ask for a crash with both, and for either person in it."""
    found: dict[str, list[str]] = {}
    for condition in conditions:
        if condition.of_one_party and party_of(condition) == party:
            _, trait, value = FLAGS[condition.variable.column]
            found.setdefault(trait, []).append(value)
    return found


def _motorised(version: Version, level: Level) -> str:
    return f"{level}.vehicle_type IS DISTINCT FROM 'bicycle'" if version.has("vehicle_type", level) else "true"


def _drives(version: Version, level: Level) -> str:
    return f"{level}.casualty_class = 'driver' AND {_motorised(version, level)}"
