"""Choose a programme, from a Selection, a budget and what the workspace holds."""

from collections.abc import Sequence
from datetime import date

from blackspot.appraisal.decisions import Decision, check_money, saved_decisions, stated_signals
from blackspot.appraisal.measures import measures
from blackspot.appraisal.values import Valuation
from blackspot.programme.candidates import CANDIDATES, Candidates, candidates_for
from blackspot.programme.offers import Offers
from blackspot.programme.result import Programme
from blackspot.records.selection import Selection
from blackspot.sites.kept import has_begun, kept_sites
from blackspot.store.workspace import Workspace, check_name


def choose_programme(
    selection: Selection,
    budget: float,
    values: Valuation,
    *,
    decisions: Sequence[Decision] | None = None,
    without: Sequence[str] = (),
    top: int = CANDIDATES,
    name: str = "",
) -> Programme:
    """The schemes with the greatest present value of savings for the budget, among `top` found sites and the kept ones.

    It uses the workspace's measures, and its saved decisions unless others are given. A kept site that is no longer
    "to investigate" is left out, with whatever overlaps it, and so are the measures whose keys are in `without`.
    Those that were adopted under this `name` stay in until one is built, so that choosing again revises the programme.
    """
    check_money(budget, "The budget")
    if decisions is None:
        decisions = saved_decisions(Workspace.of(selection.version), selection.version.dataset)
    offers = Offers(candidates_of(selection, values, decisions, top, name), decisions, without)
    return Programme(selection, float(budget), offers.best(budget), offers, programme_name(name))


def programme_name(name: str = "") -> str:
    """The name to adopt a programme under, which is this year's unless one is given."""
    name = " ".join(name.split()) or f"{date.today().year} programme"
    check_name(name)
    return name


def candidates_of(
    selection: Selection, values: Valuation, decisions: Sequence[Decision], top: int, name: str = ""
) -> Candidates:
    workspace, dataset = Workspace.of(selection.version), selection.version.dataset
    kept, table = kept_sites(workspace, dataset), measures(workspace)
    name = programme_name(name)
    revisable = [] if has_begun(name, kept) else [site for site in kept if site.plans_in(name)]
    own = tuple(
        site
        for site in kept
        if site.status == "to investigate" or (site.status == "scheme planned" and site in revisable)
    )
    closed = tuple(site for site in kept if site not in own)
    signals = stated_signals(decisions)
    candidates = candidates_for(selection, table, values, own, closed, (), top, signals)
    # A site that was decided on under another filter may not be found under this one, but the decision stands.
    absent = [each for each in decisions if candidates.row_of(each.site) is None]
    if absent := [each for each in absent if not candidates.is_closed(each.site)]:
        own += tuple(each.site for each in absent if each.ruling != "excluded")
        excluded = tuple(each.site for each in absent if each.ruling == "excluded")
        candidates = candidates_for(selection, table, values, own, closed, excluded, top, signals)
    return candidates
