"""A crash's `conflict` and `movement`, as SQL that is compiled from the rules in data/conflicts.toml."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from blackspot.records.fields import FIELDS, UNKNOWN, Level
from blackspot.shipped import shipped_toml
from blackspot.store.sql import listed, literal, quoted

Rule = Mapping[str, Any]

_POINTS = tuple(FIELDS["direction_from"].values)  # clockwise
# What the rules ask of a vehicle. Each is packed into five bits of one number, since the least and greatest of a
# crash's numbers are then its two vehicles, whatever their order, and no join is needed.
_TRAITS = {
    "origin": _POINTS,
    "manoeuvre": tuple(FIELDS["manoeuvre"].values),
    "impact": tuple(FIELDS["impact"].values),
    "vehicle": ("bicycle", "motor"),
    "place": ("entering", "elsewhere"),
}
_BITS, _SIDE_BITS = 5, 3
_SIDES = {"front": 1, "back": 2, "offside": 4, "nearside": 4}  # bits, to gather the sides that were hit
_TURNS = {"left": ("turning_left", "waiting_left"), "right": ("turning_right", "waiting_right")}


@dataclass(frozen=True)
class Context:
    """What the rules need besides the records: the side that traffic keeps to, and what each type of crash means."""

    traffic_side: str | None = None
    types: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # column -> label -> meaning


@cache
def rules() -> dict[str, Any]:
    return shipped_toml("conflicts.toml")


@dataclass(frozen=True)
class _Fact:
    """SQL for something that rules ask about. With `values`, it gives a position among them, from 1."""

    sql: str
    values: Sequence[str] = ()

    def test(self, wanted: Collection[object], *, negated: bool) -> str:
        own = [self.values.index(str(value)) + 1 for value in wanted] if self.values else wanted
        if not own:
            return f"{self.sql} IS NOT NULL" if negated else "false"
        values = [str(value) if isinstance(value, int) else literal(value) for value in own]
        if len(values) == 1:  # DuckDB plans this sooner than a list
            return f"{self.sql} {'<>' if negated else '='} {values[0]}"
        return f"{self.sql} {'NOT IN' if negated else 'IN'} ({', '.join(values)})"


def _lookup(column: str, results: Mapping[str, str | int]) -> str:
    whens = (
        f"WHEN {literal(value)} THEN {result if isinstance(result, int) else literal(result)}"
        for value, result in results.items()
    )
    return f"CASE {column} {' '.join(whens)} END"


def _position(column: str, values: Sequence[str]) -> str:
    return _lookup(column, {value: i for i, value in enumerate(values, 1)})


def _column(name: str, columns: Collection[str]) -> str:
    return quoted(name) if name in columns else "NULL::VARCHAR"


def _vehicles(columns: Collection[str]) -> str:
    """SQL for one row a crash about its vehicles."""
    origin, to, manoeuvre, impact, kind, place, hit = (
        _column(name, columns)
        for name in (
            *("direction_from", "direction_to", "manoeuvre", "impact", "vehicle_type"),
            *("junction_location", "hit_object_in_carriageway"),
        )
    )
    # An officer who gives one point twice may mean the heading, so neither is believed.
    is_usable = f"{origin} <> {to} OR {manoeuvre} = 'u_turn'" if "direction_to" in columns else "true"
    traits = {
        "origin": f"CASE WHEN {is_usable} THEN {_position(origin, _POINTS)} END",
        "manoeuvre": _position(manoeuvre, _TRAITS["manoeuvre"]),
        "impact": _position(impact, _TRAITS["impact"]),
        "vehicle": f"2 - ({kind} = 'bicycle')::INT",
        "place": f"2 - ({place} IN {listed(rules()['entering'])})::INT",
    }
    hits = _values_asked("hit")
    packed = " + ".join(f"coalesce({traits[name]}, 0) * {1 << _BITS * i}" for i, name in enumerate(_TRAITS))
    rows = f"""SELECT _crash, {packed} AS code, coalesce({manoeuvre} = 'parked', false) AS _is_parked,
                      NOT _is_parked AND {impact} IS DISTINCT FROM 'none' AS _is_hit,
                      {impact} AS impact, {hit} AS hit FROM vehicle"""
    # DuckDB takes longer over an aggregate with FILTER than over one of a column that is NULL in those rows.
    # `marks` has a bit for the side that was hit, and above those, one for the origin or for the lack of one.
    side = f"coalesce({_lookup('impact', _SIDES)}, 0)"
    rows = f"""SELECT _crash, if(_is_parked, NULL, code) AS unparked, if(_is_hit, code, NULL) AS struck,
                      if(_is_hit, {side} | ({1 << _SIDE_BITS} << (code & {(1 << _BITS) - 1})), 0) AS marks,
                      {_position("hit", hits)}::TINYINT AS hit FROM ({rows})"""
    origins = f"(bit_or(marks) >> {_SIDE_BITS})"
    # Of three or more, those that hit nothing are left out, unless that leaves no collision between vehicles.
    return f"""
        SELECT _crash, count(*) AS _listed, count(unparked) AS _unparked, count(struck) AS _struck,
            (_listed > _unparked)::INT AS _parked,
            CASE WHEN _unparked > 2 AND _struck = 2 THEN 2 ELSE least(_unparked, 3) END AS _moving,
            CASE WHEN _unparked <= 2 THEN min(unparked) WHEN _struck = 2 THEN min(struck) END AS _one,
            CASE WHEN _unparked = 2 THEN max(unparked) WHEN _struck = 2 THEN max(struck) END AS _other,
            CASE WHEN _struck > 2 AND {origins} > 1 AND bit_count({origins}) = 1 THEN
                if(bit_or(marks) & {(1 << _SIDE_BITS) - 1} = {_SIDES["front"] | _SIDES["back"]}, 'shunt', 'alongside')
            END AS _queue,
            {"min(hit)" if "hit_object_in_carriageway" in columns else "NULL::TINYINT"} AS _hit
        FROM ({rows}) GROUP BY 1"""


def _values_asked(fact: str) -> list[str]:
    return sorted(
        {value for name in ("conflict", "movement") for rule in rules()[name] for value in rule.get(fact, ())}
    )


def _pedestrians(columns: Mapping[Level, Collection[str]], vehicle_key: str) -> str:
    """SQL for one row a crash about its pedestrians. What they differ in is unknown."""
    own, source, striking = columns["person"], "person", "NULL::INT"
    if "vehicle_ref" in own and {"vehicle_ref", "manoeuvre"} <= set(columns.get("vehicle", ())):
        on_foot = "SELECT _crash FROM person WHERE casualty_class = 'pedestrian'"
        source = f"""(SELECT *, {vehicle_key} AS _number FROM person WHERE casualty_class = 'pedestrian') LEFT JOIN (
            SELECT _crash, {vehicle_key} AS _number, manoeuvre AS _doing FROM vehicle WHERE _crash IN ({on_foot})
        ) USING (_crash, _number)"""
        striking = _position("_doing", _TRAITS["manoeuvre"])
    facts = {
        "_striking": striking,
        "_walking": _column("pedestrian_movement", own),
        "_standing": _column("pedestrian_location", own),
    }
    agreed = ", ".join(
        f"CASE WHEN min({sql}) = max({sql}) THEN min({sql}) END AS {name}" for name, sql in facts.items()
    )
    return f"SELECT _crash, {agreed} FROM {source} WHERE casualty_class = 'pedestrian' GROUP BY 1"


def _facts(columns: Mapping[Level, Collection[str]], vehicle_key: str) -> tuple[dict[str, _Fact], list[str]]:
    """What these records can tell the rules, and the tables to join to the crashes for it."""
    facts, tables = {}, []
    if {"manoeuvre", "direction_from", "impact", "vehicle_type"} & set(columns.get("vehicle", ())):
        tables.append(_vehicles(columns["vehicle"]))
        # A list that lacks some of the crash's vehicles may lack the one that was hit.
        is_whole = "coalesce(_listed >= vehicle_count, true)" if "vehicle_count" in columns["crash"] else "true"
        for name in ("moving", "parked", "queue", "hit"):
            facts[name] = _Fact(f"CASE WHEN {is_whole} THEN _{name} END", _values_asked(name) if name == "hit" else ())
        for who in ("one", "other"):
            for i, (name, values) in enumerate(_TRAITS.items()):
                trait = f"nullif((_{who} >> {_BITS * i}) & {(1 << _BITS) - 1}, 0)"
                facts[f"{who}_{name}"] = _Fact(f"CASE WHEN {is_whole} THEN {trait} END", values)
        facts["angle"] = _Fact(f"45 * (4 - abs(abs({facts['one_origin'].sql} - {facts['other_origin'].sql}) - 4))")
    if "casualty_class" in columns.get("person", ()):
        tables.append(_pedestrians(columns, vehicle_key))
        facts |= {"walking": _Fact("_walking"), "standing": _Fact("_standing")}
        facts["striking"] = _Fact("_striking", _TRAITS["manoeuvre"])
        tables.append("""SELECT _crash, 'passengers' AS _hurt FROM person WHERE severity <> 'damage_only'
                         GROUP BY 1 HAVING bool_and(casualty_class = 'passenger')""")
        facts["hurt"] = _Fact("_hurt")
    return facts, tables


def _expanded(values: Sequence[object], side: str | None) -> list[object]:
    """Manoeuvres with the kinds of turn spelt out. Where the side is unknown, no turn is known to be across traffic."""
    far = {"left": "right", "right": "left"}.get(side or "", "")
    turns = {
        "turning": (*_TURNS["left"], *_TURNS["right"]),
        "across": _TURNS.get(far, ()),
        "kerb_side": _TURNS.get(side or "", ()),
    }
    return [each for value in values for each in turns.get(str(value), (value,))]


def _test(rule: Rule, facts: Mapping[str, _Fact], side: str | None) -> str | None:
    """SQL for whether a rule holds, with its two vehicles in either order. None if the records lack what it asks."""
    orders = []
    for swapped in ({}, {"one": "other", "other": "one"}):
        tests = []
        for key in (key for key in rule if key != "is"):
            name = key.removeprefix("not_")
            who, _, trait = name.partition("_")
            if name not in facts:
                return None
            fact = facts[f"{swapped[who]}_{trait}" if who in swapped else name]
            tests.append(fact.test(_expanded(rule[key], side) if fact.values else rule[key], negated=key != name))
        orders.append(" AND ".join(tests))
    return " OR ".join(f"({test})" for test in dict.fromkeys(orders))


def _type(context: Context) -> str:
    meanings = [_lookup(f"{quoted(name)}::VARCHAR", labels) for name, labels in context.types.items() if labels]
    return f"coalesce({', '.join(meanings)})"


def with_conflicts(crashes: str, columns: Mapping[Level, Collection[str]], context: Context, vehicle_key: str) -> str:
    """SQL for `crashes`, whose columns are `columns["crash"]`, with their conflict and movement."""
    found, tables = _facts(columns, vehicle_key)
    if any(context.types.values()):
        found["type"] = _Fact(_type(context))
    # Each is worked out once, though many rules ask for it.
    joins = "".join(f" LEFT JOIN ({table}) USING (_crash)" for table in tables)
    each = "".join(f", {fact.sql} AS _is_{name}" for name, fact in found.items())
    source = f"(SELECT *{each} FROM ({crashes}){joins})"
    facts = {name: _Fact(f"_is_{name}", fact.values) for name, fact in found.items()}
    facts |= {name if name in FIELDS else f"source:{name}": _Fact(quoted(name)) for name in columns["crash"]}
    facts["directions"] = _Fact("'yes'" if "direction_from" in columns.get("vehicle", ()) else "'no'")
    added = {}
    if context.traffic_side:
        facts["traffic_side"] = _Fact(literal(context.traffic_side))
        if "direction_from" in columns.get("vehicle", ()):  # diagrams need it
            added["traffic_side"] = literal(context.traffic_side)
    for name in ("conflict", "movement"):
        kind = f"ENUM{listed(sorted(FIELDS[name].values))}"
        whens = [
            f"WHEN {test} THEN {'NULL' if rule['is'] == UNKNOWN else literal(rule['is'])}::{kind}"
            for rule in rules()[name]
            if (test := _test(rule, facts, context.traffic_side))
        ]
        if whens:
            added[name], facts[name] = f"CASE {' '.join(whens)} END", _Fact(name)
    for name, sql in added.items():
        source = f"(SELECT *, {sql} AS {name} FROM {source})"
    return f"SELECT {', '.join(map(quoted, [*columns['crash'], *added]))} FROM {source}"
