"""A plain account of what happens at a site, whether or not any of it is unusual."""

from collections.abc import Callable, Sequence

from blackspot.errors import MissingDataError
from blackspot.phrasing.quantities import capitalised, in_series
from blackspot.records.selection import Selection
from blackspot.sites.diagnosis import Diagnosis, Finding
from blackspot.spots.find import Spot
from blackspot.spots.hurt import Hurt, hurt_at

_MOST_KINDS, _LEAST_SHARE = 3, 0.2
_HARM = {"fatal": "killed", "serious": "seriously hurt"}


def account_of(diagnosis: Diagnosis, hurt: Hurt | None, may_tell: Callable[[Finding], bool] = bool) -> str:
    """Such as "6 of 8 crashes were right-angle and 3 happened after dark; 2 people were seriously hurt."

    It names the chief finding, the commonest conflict and then the commonest other kinds, as far as `may_tell` allows.
    """
    common = sorted(diagnosis.estimates, key=lambda own: -own.crashes)
    common = [own for own in common if own.crashes >= _LEAST_SHARE * own.spot_crashes and own.usual_share < 1]
    conflicts = [own for own in common if "conflict" in own.conditions]
    told: dict[str, Finding] = {}
    for own in (*diagnosis.findings[:1], *conflicts[:1], *common):
        if own.crashes and len(told) < _MOST_KINDS and may_tell(own):
            told.setdefault(own.kind.key, own)
    kinds = sorted(told.values(), key=lambda own: -own.crashes)
    said = [
        _agreeing(own, own.count_words if own is kinds[0] else f"{own.crashes:,} {own.kind.words}") for own in kinds
    ]
    parts = [in_series(said) if said else "", _harm(hurt) if hurt else ""]
    return capitalised(f"{'; '.join(filter(None, parts))}.") if any(parts) else ""


def accounts(selection: Selection, spots: Sequence[Spot], diagnoses: Sequence[Diagnosis]) -> list[str]:
    """Each site's account for analysts, with the people hurt if the source counts them."""
    try:
        return list(map(account_of, diagnoses, hurt_at(selection, spots))) if spots else []
    except MissingDataError:
        return [account_of(diagnosis, None) for diagnosis in diagnoses]


def _agreeing(own: Finding, words: str) -> str:
    return words.replace(" were ", " was ", 1) if own.crashes == 1 else words


def _harm(hurt: Hurt) -> str:
    counts = [(count, words) for name, words in _HARM.items() if (count := hurt.by_severity.get(name))]
    if not counts and not hurt.casualties:
        return ""
    (count, words), *others = counts or [(hurt.casualties, "hurt")]
    first = "1 person was" if count == 1 else f"{count:,} people were"
    return in_series([f"{first} {words}", *(f"{count:,} {words}" for count, words in others)])
