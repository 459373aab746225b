"""Appraise sites in bulk: the measures that fit each one's diagnosis and layout, alone and in pairs."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import combinations, compress

import numpy as np
from numpy.typing import NDArray

from blackspot.appraisal.arithmetic import annuity, combined
from blackspot.appraisal.decisions import saved_decisions, stated_signals
from blackspot.appraisal.forecast import HURT, ROAD_USERS, SEVERITIES, CrashMix, expected_at, years_of
from blackspot.appraisal.layout import Layout, layouts
from blackspot.appraisal.measures import ALL, Measure, Measures, Severity
from blackspot.appraisal.measures import measures as saved_measures
from blackspot.appraisal.options import RANGES, Appraisal, Option, Range, SiteAppraisal
from blackspot.appraisal.values import Valuation, chosen_values
from blackspot.errors import ChoiceError, MissingDataError
from blackspot.records.selection import Selection
from blackspot.sites.diagnosis import estimates_at
from blackspot.sites.naming import sheet_called
from blackspot.sites.sheet import SiteSheet
from blackspot.sites.site import Part
from blackspot.spots.find import Spot
from blackspot.spots.members import crashes_in
from blackspot.spots.screening.ranking import Listing, ranked_spots
from blackspot.stats.shrunk_shares import Floats
from blackspot.store import casualties, counts
from blackspot.store.queries.cells import by_place_only
from blackspot.store.results import always_cached
from blackspot.store.workspace import Workspace

MOST_PAIRS = 200_000  # at all sites together; each takes about 4 kB
_TAIL = 0.1  # the pessimistic and optimistic cases take this quantile of a site's expected crashes, and its opposite
_FEWEST_YEARS, _MOST_YEARS = 0.95, 10.5
_VALUE, _CRASHES, _CASUALTIES, _KSI, _FIGURES = range(5)
_crash_mix = always_cached(CrashMix)


def appraise(
    selection: Selection,
    spots: Sequence[Spot],
    measures: Measures,
    values: Valuation,
    signals: Sequence[bool | None] = (),
) -> Appraisal:
    """Each spot's options. Spots may be of any kinds, with the Selection's crashes as their members.

    A measure acts on a site's crashes of every kind, so only the filter's period and places count. `signals` has
    what the user says of each spot's signals, if anything.
    """
    from scipy.special import gammaincinv

    whole = _every_kind(selection)
    years, (worth, valuing) = years_of(whole), _worth(whole, values)
    mix = _crash_mix(whole, measures.kinds, frozenset(kind for own in measures.measures for kind in own.kinds))
    usable, left_out = _usable(measures, mix, values.currency)
    notes = (values.sentence, RANGES, *valuing, *left_out)
    if years < _FEWEST_YEARS:
        notes += ("These records cover less than a year, so a year's figures are scaled up, with no seasons.",)
    if years > _MOST_YEARS:
        notes += (
            f"These figures rest on {years:.0f} years, and the oldest counts as much as the latest. A site may have "
            "been rebuilt since, so choose fewer years if the roads or their traffic have changed.",
        )
    held = list(spots)
    if whole.filter != selection.filter:
        notes += ("The figures are of all the crashes at each site in this period, whatever else the filter picks.",)
        for i, members in enumerate(crashes_in(whole, spots)):
            held[i] = replace(spots[i], crashes=len(members), members=tuple(members.tolist()))
    if not spots:
        return Appraisal(whole, values, years, (), notes)

    estimates, plans = estimates_at(whole, held, measures.kinds), layouts(whole, held)
    for i, stated in enumerate(signals):
        plans[i] = plans[i] if stated is None else replace(plans[i], signals=stated)
    expected, sd = (own / years for own in expected_at(whole, held))
    shape = np.divide(expected, sd, out=np.ones(len(sd)), where=sd > 0) ** 2
    spread = np.column_stack([gammaincinv(shape, _TAIL), shape, gammaincinv(shape, 1 - _TAIL)]) / shape[:, None]
    shares = mix.shares(held, estimates)
    # Where nearly all the records are of one kind, such as a file of pedestrians' crashes, no site has an excess of it.
    keys = [kind.key for kind in estimates.kinds]
    problems = [
        frozenset(compress(keys, in_excess)) | main
        for in_excess, main in zip(estimates.is_in_excess.tolist(), mix.main_kinds(shares), strict=True)
    ]
    cells = (expected[:, None, None] * shares).reshape(len(held), -1)
    savings = _Savings(cells, spread, plans, _outcomes(mix, *worth), values)

    # Many sites have the same problems, or the same features, so each measure is asked about those once.
    (problem, some_problems), (form, some_plans) = _alike(problems), _alike([(p.features, p.is_area) for p in plans])
    for measure in usable:
        fits = np.array([measure.answers(problems[i]) for i in some_problems])[problem]
        fits &= np.array([plans[i].suits(measure) for i in some_plans])[form]
        savings.add(measure, _factors(measure, mix), fits)
    savings.add_pairs([(first, second) for first, second in combinations(usable, 2) if not first.excludes(second)])
    baseline = cells @ savings.outcomes[:, [_CASUALTIES, _KSI]]
    sites = (
        SiteAppraisal(spot, plan, Range(*crashes), hurt, ksi, tuple(_best_first(own)))
        for spot, plan, crashes, (hurt, ksi), own in zip(
            spots, plans, (expected[:, None] * spread).tolist(), baseline.tolist(), savings.options, strict=True
        )
    )
    return Appraisal(whole, values, years, tuple(sites), notes)


def appraise_sheets(workspace: Workspace, sheets: Sequence[SiteSheet], values: str | None = None) -> Appraisal:
    """Appraise the sites of some sheets by the workspace's measures, and by its values unless others are named."""
    spots = [replace(own.spot, name=own.site.name, rank=own.rank or 0) for own in sheets]
    return _as_saved(workspace, sheets[0].selection, spots, [own.site.parts for own in sheets], values)


def appraise_listed(selection: Selection, listing: Listing, site: str | None, values: str | None) -> Appraisal:
    """Appraise the kept site of this name or the black spot of this rank, or with neither, the whole list."""
    workspace = Workspace.of(selection.version)
    if site is not None:
        return appraise_sheets(workspace, [sheet_called(workspace, selection, listing, site)], values)
    spots = ranked_spots(selection, listing).spots
    return _as_saved(workspace, selection, spots, [(Part.of(spot),) for spot in spots], values)


def _as_saved(
    workspace: Workspace,
    selection: Selection,
    spots: Sequence[Spot],
    grounds: Sequence[tuple[Part, ...]],
    values: str | None,
) -> Appraisal:
    stated = dict(stated_signals(saved_decisions(workspace, selection.version.dataset)))
    chosen = chosen_values(workspace, selection.version, values)
    return appraise(selection, spots, saved_measures(workspace), chosen, [stated.get(own) for own in grounds])


def _alike(values: Sequence[Hashable]) -> tuple[NDArray[np.intp], list[int]]:
    """A number for each value, which equal ones share, and a row that has each number."""
    rows = {value: row for row, value in enumerate(values)}
    numbers = {value: number for number, value in enumerate(rows)}
    return np.array([numbers[value] for value in values]), list(rows.values())


def _best_first(options: dict[tuple[str, ...], Option]) -> list[Option]:
    return sorted(options.values(), key=lambda own: -own.net_benefit)


class _Savings:
    """Works out one set of measures at a time, for all the sites that it fits. `cells` are their crashes a year."""

    def __init__(self, cells: Floats, spread: Floats, plans: list[Layout], outcomes: Floats, values: Valuation) -> None:
        self._cells, self._spread, self._plans, self._values = cells, spread, plans, values
        self.outcomes = outcomes
        self.options: list[dict[tuple[str, ...], Option]] = [{} for _ in plans]
        self._factors: dict[str, Floats] = {}
        self._alone: dict[str, Floats] = {}
        self._proposed: dict[str, NDArray[np.bool_]] = {}
        self._share = np.array([plan.share for plan in plans])[:, None, None]

    def add(self, measure: Measure, factors: Floats, fits: NDArray[np.bool_]) -> None:
        """Propose a measure wherever it fits and would do more good than harm."""
        saved, sites = np.zeros((len(fits), len(factors), self.outcomes.shape[1])), np.flatnonzero(fits)
        saved[sites] = self._saved(factors, sites) * (self._share[sites] if measure.forms else 1)
        self._factors[measure.key], self._alone[measure.key] = factors, saved
        sites = np.flatnonzero((saved[:, 1, _VALUE] > 0) & (saved[:, 1, _KSI] >= 0))
        self._offer((measure,), factors, sites, saved[sites], saved[sites])
        self._proposed[measure.key] = np.zeros(len(fits), bool)
        self._proposed[measure.key][sites] = [(measure.key,) in self.options[i] for i in sites.tolist()]

    def add_pairs(self, pairs: Sequence[tuple[Measure, Measure]]) -> None:
        """Pairs grow with the square of the measures that fit a site, so they are counted first."""
        count = sum(np.count_nonzero(self._proposed[one.key] & self._proposed[other.key]) for one, other in pairs)
        if count > MOST_PAIRS:
            raise ChoiceError(
                f"These sites have {count:,} pairs of measures to try, and the limit is {MOST_PAIRS:,}. Choose fewer "
                "sites, remove some measures, or give those that are never built together a group in common."
            )
        for first, second in pairs:
            self._add_pair(first, second)

    def _add_pair(self, first: Measure, second: Measure) -> None:
        """Propose two together wherever each is proposed, and together they do better than either."""
        if not len(sites := np.flatnonzero(self._proposed[first.key] & self._proposed[second.key])):
            return
        factors = combined(self._factors[first.key], self._factors[second.key])
        alone = [self._alone[own.key][sites] for own in (first, second)]
        saved = self._saved(factors, sites)
        if first.forms or second.forms:  # beyond the junction or section, only a measure that needs neither acts
            beyond = 0 if first.forms and second.forms else alone[bool(first.forms)]
            saved = saved * self._share[sites] + beyond * (1 - self._share[sites])
        gain = (saved - np.maximum(*alone))[:, 1, :_FIGURES]
        better = (gain[:, _VALUE] > 1e-9) & (gain > -1e-12).all(axis=1)
        self._offer((first, second), factors, sites[better], saved[better], alone[second.life > first.life][better])

    def _saved(self, factors: Floats, sites: NDArray[np.intp]) -> Floats:
        """By site, case and outcome, at the sites' central expected crashes."""
        cells = self._cells[sites]
        return np.stack([cells @ ((1 - own)[:, None] * self.outcomes) for own in factors], axis=1)

    def _offer(
        self, measures: tuple[Measure, ...], factors: Floats, sites: NDArray[np.intp], saved: Floats, later: Floats
    ) -> None:
        """`saved` holds while all the measures last, and `later` until the last one ends."""
        if not len(sites):
            return
        rate, currency = self._values.discount_rate, self._values.currency
        short, long = min(own.life for own in measures), max(own.life for own in measures)
        costs = [own.costs[currency] for own in measures]
        units = np.array([[self._plans[i].units(own, currency) for own in measures] for i in sites.tolist()])
        units = units.reshape(len(sites), len(measures))
        upkeep = units @ [cost.upkeep * annuity(rate, own.life) for own, cost in zip(measures, costs, strict=True)]
        present = saved * annuity(rate, short) + later * (annuity(rate, long) - annuity(rate, short))
        in_life = saved * short + later * (long - short)
        figures = np.dstack([present[..., _VALUE], saved[..., :_FIGURES], in_life[..., _KSI]])
        # A loss is worst where crashes are most, so each end takes whichever number of crashes makes it wider.
        ends = (figures[:, :, None] * self._spread[sites][:, None, :, None]).reshape(len(sites), 9, figures.shape[2])
        ranges = np.dstack([ends.min(axis=1), figures[:, 1], ends.max(axis=1)])
        ranges[:, 0] -= upkeep[:, None]
        added = self._cells[sites] @ (factors[1] - 1).clip(min=0)
        added *= self._share[sites, 0, 0] if any(own.forms for own in measures) else 1
        people = saved[:, 1, _FIGURES:].reshape(len(sites), len(ROAD_USERS), len(HURT))
        is_example, keys = any(cost.example for cost in costs), tuple(own.key for own in measures)
        columns = (sites, units @ [cost.amount for cost in costs], ranges, added)
        splits = (people.sum(axis=2), people[..., :2].sum(axis=2))
        for i, cost, own, harm, *split in zip(*(each.tolist() for each in (*columns, *splits)), strict=True):
            benefit, first_year, crashes, hurt, ksi, ksi_in_life = (Range(*each) for each in own)
            users, ksi_users = (dict(zip(ROAD_USERS, numbers, strict=True)) for numbers in split)
            saving = (benefit, first_year, crashes, hurt, ksi, ksi_in_life)
            # What it adds must be worth its upkeep.
            if benefit.central > (max(self.options[i][key,].benefit.central for key in keys) if len(keys) > 1 else 0):
                self.options[i][keys] = Option(measures, round(cost, 2), is_example, *saving, harm, users, ksi_users)


def _every_kind(selection: Selection) -> Selection:
    crashes = replace(selection.at("crash").counting("crashes"), grouping=None)
    places = by_place_only(crashes).filter.conditions
    kept = tuple(own for own in crashes.filter.conditions if own in places or own.variable.column == "year")
    return crashes.refiltered(conditions=kept)


def _factors(measure: Measure, mix: CrashMix) -> Floats:
    """The measure's factor for each cell, in the worst, central and best cases."""
    factors = np.ones((3, *mix.hurt.shape[:2]))
    for effect in measure.effects:
        members = np.broadcast_to(mix.of_kind.get(effect.kind, effect.kind == ALL), len(mix.hurt))
        severities = np.isin(SEVERITIES, effect.severities or SEVERITIES)
        factors[:, members[:, None] & severities] = np.array(effect.cases)[:, None]
    return factors.reshape(3, -1)


def _outcomes(mix: CrashMix, a_casualty: Floats, a_crash: Floats) -> Floats:
    """What one crash of each cell brings: its value, itself, its casualties, its KSI, and then who they are."""
    by_degree = mix.hurt.sum(axis=2)
    figures = (by_degree @ a_casualty + a_crash, np.ones(by_degree.shape[:2]), by_degree.sum(axis=2))
    people = mix.hurt.reshape(*by_degree.shape[:2], -1)
    whole = np.dstack([*figures, by_degree[..., :2].sum(axis=2), people])
    return whole.reshape(-1, whole.shape[2])


def _usable(measures: Measures, mix: CrashMix, currency: str) -> tuple[list[Measure], list[str]]:
    """The measures that can be appraised, and sentences on the others."""
    priced = [own for own in measures.measures if currency in own.costs]
    if not priced:
        raise MissingDataError(
            f"No measure has a cost in {currency}. Start from the examples by saying how many {currency} make a "
            f"pound, under Assumptions or with `blackspot measures --currency {currency} --to-a-pound RATE`."
        )
    known = {ALL, *mix.of_kind}
    blind = [own for own in priced if any(e.factor > 1 and e.kind not in known for e in own.effects)]
    reasons = {
        f"have no cost in {currency}": [own for own in measures.measures if currency not in own.costs],
        "add crashes of a kind that these records do not tell apart": blind,
    }
    notes = [f"Left out, as they {why}: {'; '.join(m.name for m in own)}." for why, own in reasons.items() if own]
    return [own for own in priced if own not in blind], notes


def _worth(selection: Selection, values: Valuation) -> tuple[tuple[Floats, Floats], list[str]]:
    """The value of a casualty and of a crash by severity, and sentences on what these records leave unvalued."""
    version, notes = selection.version, []
    if "severity" not in selection.countable:
        raise MissingDataError(f"“{version.dataset}” does not record severity, so its crashes cannot be valued.")
    given = set(counts.states_of(version, selection.variable("severity")).to_pylist())
    if not casualties.records_casualties(version):
        notes.append("These records do not count casualties, so each crash counts as one, and savings are understated.")
    if given.isdisjoint(HURT[1:]) and "fatal" in given:
        notes.append("These records hold only fatal crashes, so the saving in all other crashes is left out.")
    if "injury" in given and "injury" not in values.per_casualty | values.per_crash:
        if "serious" not in given and "slight" not in values.per_casualty | values.per_crash:
            raise MissingDataError(
                f"“{version.dataset}” does not grade injuries, and these values price neither an injury of unknown "
                "degree nor a slight one. Add a value for “injury” to a set of your own."
            )
        notes.append("An injury of unrecorded degree is valued as a slight one, so savings are understated.")
    if unpriced := [own for own in HURT[:3] if own in given and own not in values.per_casualty | values.per_crash]:
        notes.append(f"These values put no price on a {' or '.join(unpriced)} injury, so benefits are understated.")
    if "injury" in given and "serious" not in given:
        notes.append("These records do not grade injuries, so the killed or seriously injured are only the killed.")

    def priced(table: dict[Severity, float], names: Sequence[Severity]) -> Floats:
        return np.array([table.get(own, table.get("slight", 0) if own == "injury" else 0) for own in names], float)

    return (priced(values.per_casualty, HURT), priced(values.per_crash, SEVERITIES)), notes
