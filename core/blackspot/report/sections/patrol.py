"""The section on where and when to patrol."""

from blackspot.disclosure import told_of
from blackspot.errors import MissingDataError
from blackspot.patrol.crash_factors import FACTORS
from blackspot.patrol.plan import PatrolPlan, patrol_plan
from blackspot.report.document import Section, Table, Text, note
from blackspot.report.scope import Scope
from blackspot.report.sections.registry import SECTIONS
from blackspot.store.results import always_cached
from blackspot.trends.period import period

_WIDTHS: dict[str, float] = {"Slot": 0, "Site": 1, "Days": 0, "Hours": 0, "Crashes": 0, "Look for": 1}
_SHORT_DAYS = {r"\b(\w{3})\w*day": r"\1", " to ": "-", " and ": ", ", " night": "\nnight"}


@always_cached
def patrol_section(scope: Scope) -> Section:
    """The plan for a briefing, with small counts withheld. `scope` must have the force's shifts."""
    plan = patrol_plan(scope.selection)
    if not (scope.is_sensitive or scope.any_personal(("area",))):
        return plan_section(plan, factors=not scope.any_personal(FACTORS))
    if not (told := told_of([slot.crashes for slot in plan.slots], plan.crashes)):
        raise MissingDataError("Every slot is withheld.")
    table, first = _table(plan, factors=False, shifts=False, places=told), plan.slots[told[0]]
    finding = plan.headline(first)
    blocks = (table, note(plan.ranking_words, "Slots with few crashes are left out."))
    return Section("patrol", SECTIONS["patrol"].title, period(plan.selection), finding, blocks, ((table,),))


def plan_section(plan: PatrolPlan, *, factors: bool, shifts: bool = False) -> Section:
    """The whole plan. `shifts` adds the shifts' names, which mean something only within the force."""
    table = _table(plan, factors=factors, shifts=shifts, places=list(range(len(plan.slots))))
    trial = Text(f"{plan.trial_words} {plan.coverage_words}".strip())
    blocks, slide = (table, trial, note(plan.ranking_words)), (table, note(plan.trial_words))
    return Section("patrol", SECTIONS["patrol"].title, period(plan.selection), plan.finding, blocks, (slide,))


def _table(plan: PatrolPlan, *, factors: bool, shifts: bool, places: list[int]) -> Table:
    columns = {title: width for title, width in _WIDTHS.items() if factors or title != "Look for"}
    slots = plan.table().iloc[places]
    columns["Site"] = min(max(int(slots["Site"].str.len().max()) / 27, 0.4), 1.6)
    if not shifts:
        slots["Hours"] = [plan.slots[place].hours.replace(" and ", "\n") for place in places]
    slots["Days"] = slots["Days"].replace(_SHORT_DAYS, regex=True)
    titled = {_counted(plan) if title == "Crashes" else title: width for title, width in columns.items()}
    return Table.of(titled, slots[list(columns)].astype(object).to_numpy().tolist())


def _counted(plan: PatrolPlan) -> str:
    """The heading of the counts. It names their severity, since "Crashes" elsewhere means all of them."""
    return plan.subject.capitalize().replace(" serious crashes", "\nserious").replace(" crashes", "\ncrashes")
