"""A programme as a command or a notebook asks for it: sites by name, with decisions that are not saved."""

from collections.abc import Iterable, Mapping, Sequence

from blackspot.appraisal.decisions import Decision, saved_decisions
from blackspot.appraisal.options import Option
from blackspot.appraisal.values import values_named
from blackspot.errors import ChoiceError
from blackspot.programme.candidates import CANDIDATES, Candidates
from blackspot.programme.choosing import candidates_of, choose_programme
from blackspot.programme.result import Programme
from blackspot.records.selection import Selection
from blackspot.records.spelling import not_on_offer
from blackspot.store.workspace import Workspace


def asked_programme(
    selection: Selection,
    budget: float,
    values: str,
    require: Sequence[str] = (),
    exclude: Sequence[str] = (),
    costs: Mapping[str, float] | None = None,
    *,
    signals: Mapping[str, bool] | None = None,
    without: Sequence[str] = (),
    top: int = CANDIDATES,
    saved: bool = True,
    name: str = "",
) -> Programme:
    """Each site is "SITE" or "SITE=MEASURE+MEASURE". These decisions add to the `saved` ones, and overrule them.

    A cost with no measures named is that of the site's scheme in the programme, as it would otherwise be.
    `signals` says which sites have traffic signals, and which have none.
    """
    workspace = Workspace.of(selection.version)
    valuation = values_named(workspace, values)
    before = saved_decisions(workspace, selection.version.dataset) if saved else ()
    candidates = candidates_of(selection, valuation, before, top, name)
    decisions = {own.site.parts: own for own in before}

    def on(row: int) -> Decision:
        return decisions.get(candidates.sites[row].parts) or Decision(site=candidates.sites[row])

    def note(decision: Decision) -> None:
        decisions[decision.site.parts] = decision

    def chosen() -> Programme:
        return choose_programme(
            selection, budget, valuation, decisions=tuple(decisions.values()), without=without, top=top, name=name
        )

    if signals:
        for text, has_signals in signals.items():
            note(on(_named(candidates, text)[0]).stating(has_signals))
        candidates = candidates_of(selection, valuation, tuple(decisions.values()), top, name)
    required, excluded = ([_named(candidates, text) for text in own] for own in (require, exclude))
    for row, keys in required:
        if any(row == other and (not barred or {*keys} & {*barred}) for other, barred in excluded):
            raise ChoiceError(f"“{candidates.sites[row].name}” is both required and excluded. Choose one.")
        note(on(row).requiring(_option(candidates, row, keys).keys if keys else ()))
    for row, keys in excluded:
        note(on(row).excluding(keys))
    recosted = [(*_named(candidates, text), amount) for text, amount in (costs or {}).items()]
    is_vague = any(not (keys or on(row).measures) for row, keys, _ in recosted)
    now = {own.site.parts: own.option.keys for own in chosen().schemes} if is_vague else {}
    for row, keys, amount in recosted:
        option = _option(candidates, row, keys or on(row).measures or now.get(candidates.sites[row].parts, ()))
        note(on(row).costing(candidates.appraisal.sites[row], option, amount, valuation.currency))
    return chosen()


def costs_from(texts: Iterable[str]) -> dict[str, float]:
    """Read each "SITE=AMOUNT" or "SITE=MEASURE=AMOUNT"."""
    costs = {}
    for text in texts:
        scheme, _, amount = text.rpartition("=")
        try:
            costs[scheme] = float(amount)
        except ValueError:
            scheme = ""
        if not scheme:
            raise ChoiceError(f"“{text}” is not a cost. Write it as SITE=25000 or SITE=MEASURE=25000, with no commas.")
    return costs


def _named(candidates: Candidates, text: str) -> tuple[int, tuple[str, ...]]:
    rows = {site.name.casefold(): row for row, site in enumerate(candidates.sites)}
    name, _, keys = (text, "", "") if text.strip().casefold() in rows or "=" not in text else text.rpartition("=")
    if (row := rows.get(name.strip().casefold())) is None:
        raise not_on_offer("candidate site", name, [site.name for site in candidates.sites])
    return row, tuple(candidates.measures.named(key.strip()).key for key in keys.split("+") if keys)


def _option(candidates: Candidates, row: int, keys: tuple[str, ...]) -> Option:
    options, name = candidates.appraisal.sites[row].options, candidates.sites[row].name
    if found := next((own for own in options if set(own.keys) == set(keys)), None):
        return found
    if not options:
        raise ChoiceError(f"No measure is proposed at “{name}”, so it has no scheme.")
    fault = f"{'+'.join(keys)} is not proposed at “{name}”" if keys else f"“{name}” has no scheme in the programme"
    raise ChoiceError(f"{fault}. After “{name}=”, name one of: {', '.join('+'.join(own.keys) for own in options)}.")
