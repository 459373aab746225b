"""A dataset's kept sites. Each change reads and writes under the catalogue's lock, so no user undoes another's."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from sqlite3 import Connection

from blackspot.errors import ChoiceError, WorkspaceError
from blackspot.records.spelling import not_on_offer
from blackspot.sites.geometry import gap_m, site_at
from blackspot.sites.notes import Note, note_text, read_notes, write_notes
from blackspot.sites.site import STATUSES, Part, Plan, Site, Status
from blackspot.store import audit
from blackspot.store.persistence import attachments
from blackspot.store.workspace import Workspace, check_name, free_name, require_dataset

MOST_SITES = 1000
NEIGHBOURS_M = 250
_KIND = "site"
_WORDS = {"name": "name", "parts": "outline", "status": "status", "scheme_date": "scheme date"}


def kept_sites(workspace: Workspace, dataset: str) -> tuple[Site, ...]:
    """A dataset's kept sites, in the order that they were kept."""
    return tuple(_in_order(list(workspace.attachments(dataset, _KIND).values())))


def site_named(sites: Sequence[Site], name: str) -> Site:
    for site in sites:
        if _key(site.name) == _key(name):
            return site
    raise not_on_offer("site", name, [site.name for site in sites])


def keep_site(
    workspace: Workspace,
    dataset: str,
    name: str,
    parts: Sequence[Part],
    *,
    status: Status = STATUSES[0],
    scheme_date: date | None = None,
) -> Site:
    with _editing(workspace, dataset) as sites:
        if len(sites) >= MOST_SITES:
            raise ChoiceError(f"A dataset keeps at most {MOST_SITES:,} sites. Remove one first.")
        if same := next((site for site in sites if set(parts) <= set(site.parts)), None):
            raise ChoiceError(f"That place is kept already, as “{same.name}”. Change that site instead.")
        number = 1 + max((site.number for site in sites), default=0)
        site = Site.checked(name=name.strip(), parts=parts, status=status, scheme_date=scheme_date, number=number)
        sites.append(site)
    return site


def keep_plans(workspace: Workspace, dataset: str, plans: Sequence[tuple[str, Plan]]) -> tuple[Site, ...]:
    """Keep each plan with the site that holds its ground, or else as a new site of the name given, all or none.

    The plans are all those of one programme. They replace any that it had, and any unbuilt ones for the same ground.
    Once one of its schemes is built, its money is partly spent, and it cannot change. Returns the sites that changed.
    """
    programme, grounds = plans[0][1].programme, {plan.parts for _, plan in plans}
    with workspace.transaction(write=True) as connection, _editing_in(connection, dataset) as sites:
        if has_begun(programme, sites):
            raise ChoiceError(
                f"“{programme}” has a scheme that is built, so it cannot be adopted again. Give this one another name."
            )
        before = set(sites)
        for row, old in enumerate(sites):
            if gone := [own for own in old.plans_in(programme) if own.parts not in grounds]:
                left = tuple(own for own in old.plans if own not in gone)
                is_idle = old.status == "scheme planned" and not left
                sites[row] = old.changed(plans=left, status=STATUSES[0] if is_idle else old.status)
        for name, plan in plans:
            holders = (site for site in sites if any(own.parts == plan.parts for own in site.plans))
            site = next(holders, None) or site_at(plan.parts[0], sites)
            if site is None:
                number = 1 + max((site.number for site in sites), default=0)
                taken = {_key(own.name) for own in sites}
                site = Site(name=free_name(name, taken, _key), parts=plan.parts, number=number)
                sites.append(site)
            if all(own.changed(adopted=plan.adopted) != plan for own in site.plans):
                stay = [own for own in site.plans if own.parts != plan.parts or site.has_built(own)]
                sites[sites.index(site)] = site.changed(status="scheme planned", plans=(*stay, plan))
        if len(sites) > MOST_SITES:
            raise ChoiceError(
                f"A dataset keeps at most {MOST_SITES:,} sites, so nothing was adopted. Remove some first."
            )
        if changed := tuple(site for site in sites if site not in before):
            audit.record_in(connection, "save", dataset, f"adopted the programme “{programme}”")
    return changed


def has_begun(programme: str, sites: Sequence[Site]) -> bool:
    """Whether any scheme of the programme of this name is built."""
    return any(site.has_built(plan) for site in sites for plan in site.plans_in(programme))


def change_site(workspace: Workspace, dataset: str, seen: Site, **changes: object) -> Site:
    """Save what differs from `seen`, the site as this user saw it. Others' changes to its other details stay."""
    wanted = seen.changed(**changes)
    wanted = wanted.changed(name=wanted.name.strip())
    own = {key: getattr(wanted, key) for key in changes if getattr(wanted, key) != getattr(seen, key)}
    with _editing(workspace, dataset) as sites:
        now = _as_it_is(sites, seen)
        for key, value in own.items():
            if getattr(now, key) not in (getattr(seen, key), value):
                raise WorkspaceError(
                    f"Someone else changed the {_WORDS[key]} of “{now.name}” meanwhile, so nothing was saved. "
                    "Look at it, and try again."
                )
        site = sites[sites.index(now)] = now.changed(**own)
    return site


def merge_sites(
    workspace: Workspace, dataset: str, into: Site, others: Sequence[Site], spots: Sequence[Part] = ()
) -> Site:
    """Merge other sites and spots into `into`. Where it has no scheme date or status, it takes theirs. Notes join."""
    with workspace.transaction(write=True) as connection, _editing_in(connection, dataset) as sites:
        first, *rest = dict.fromkeys(_as_it_is(sites, site) for site in (into, *others))
        if not rest and not spots:
            raise ChoiceError(f"Name another site to merge into “{first.name}”.")
        dates = sorted({site.scheme_date for site in (first, *rest) if site.scheme_date})
        if len(dates) > 1:
            raise ChoiceError(
                f"These sites have different scheme dates ({', '.join(map(str, dates))}), and a site has one. "
                "Give them the same date first."
            )
        site = first.changed(
            parts=_joined(first, [*(site.parts for site in rest), *((part,) for part in spots)]),
            status=next((site.status for site in (first, *rest) if site.status != STATUSES[0]), first.status),
            scheme_date=next(iter(dates), None),
            plans=tuple(dict.fromkeys(plan for site in (first, *rest) for plan in site.plans)),
        )
        notes = [note for own in (first, *rest) for note in read_notes(connection, dataset, own)]
        write_notes(connection, dataset, site, notes)
        sites[:] = [site if other == first else other for other in sites if other not in rest]
    return site


def remove_site(workspace: Workspace, dataset: str, seen: Site) -> None:
    with _editing(workspace, dataset) as sites:
        if (now := _as_it_is(sites, seen)) != seen:
            raise WorkspaceError(
                f"Someone else changed “{now.name}” meanwhile, so it stays. Look at it, and try again."
            )
        sites.remove(now)


def add_note(workspace: Workspace, dataset: str, seen: Site, text: str) -> Site:
    """Add a note, dated today, and return its site. A place that is not kept, whose `number` is 0, is kept first."""
    note = Note(day=date.today(), author=audit.signed_in(), text=note_text(text))
    if not seen.number:
        kept = kept_sites(workspace, dataset)
        holder = next((site for site in kept if set(seen.parts) <= set(site.parts)), None)
        seen = holder or keep_site(workspace, dataset, free_name(seen.name, [own.name for own in kept]), seen.parts)
    with workspace.transaction(write=True) as connection, _editing_in(connection, dataset) as sites:
        site = _as_it_is(sites, seen)
        write_notes(connection, dataset, site, [*read_notes(connection, dataset, site), note])
        audit.record_in(connection, "save", dataset, f"a note on site “{site.name}”")
    return site


def delete_note(workspace: Workspace, dataset: str, seen: Site, note: Note) -> None:
    with workspace.transaction(write=True) as connection, _editing_in(connection, dataset) as sites:
        site = _as_it_is(sites, seen)
        if note not in (notes := list(read_notes(connection, dataset, site))):
            raise WorkspaceError("Someone else deleted that note meanwhile.")
        notes.remove(note)
        write_notes(connection, dataset, site, notes)
        audit.record_in(connection, "deletion", dataset, f"a note of {note.day} on site “{site.name}”")


def _joined(first: Site, waiting: list[tuple[Part, ...]]) -> tuple[Part, ...]:
    """Each must be the neighbour of one that has joined, so that a chain along a road can be merged."""
    parts = first.parts
    while waiting:
        nearest = min(waiting, key=lambda other: gap_m(parts, other))
        if gap_m(parts, nearest) > NEIGHBOURS_M:
            raise ChoiceError(
                f"Only neighbours can be merged, and one of these is over {NEIGHBOURS_M} m from “{first.name}” and "
                "the rest. For a length of road, add a corridor."
            )
        waiting.remove(nearest)
        parts = tuple(dict.fromkeys(parts + nearest))
    return parts


def _as_it_is(sites: Sequence[Site], seen: Site) -> Site:
    """It may have been renamed or redrawn. If both, its number may just as well have passed to a new site."""
    for site in sites:
        if site.number == seen.number and (site.name == seen.name or site.parts == seen.parts):
            return site
    raise WorkspaceError(f"Someone else removed or merged “{seen.name}” meanwhile, so nothing was saved.")


def _key(name: str) -> str:
    return " ".join(name.casefold().split())


def _in_order(texts: Sequence[str]) -> list[Site]:
    return sorted(map(Site.model_validate_json, texts), key=lambda site: site.number)


@contextmanager
def _editing(workspace: Workspace, dataset: str) -> Iterator[list[Site]]:
    with workspace.transaction(write=True) as connection, _editing_in(connection, dataset) as sites:
        yield sites


@contextmanager
def _editing_in(connection: Connection, dataset: str) -> Iterator[list[Site]]:
    """The sites as a list, which is saved as it is left."""
    require_dataset(connection, dataset)
    before = _in_order(list(attachments.texts(connection, dataset, _KIND).values()))
    after = list(before)
    yield after
    for site in set(before) - set(after):
        attachments.remove(connection, dataset, _KIND, site.name)
        if site.number not in {other.number for other in after}:
            write_notes(connection, dataset, site, ())
        if site.name not in {other.name for other in after}:
            audit.record_in(connection, "deletion", dataset, f"site “{site.name}”")
    for site in set(after) - set(before):
        check_name(site.name)
        if sum(_key(other.name) == _key(site.name) for other in after) > 1:
            raise ChoiceError(f"There is a site called “{site.name}” already. Choose another name.")
        attachments.put(connection, dataset, _KIND, site.name, site.model_dump_json())
        audit.record_in(connection, "save", dataset, f"site “{site.name}”")
