from datetime import date

import pytest

from blackspot.errors import ChoiceError, WorkspaceError
from blackspot.sites import drawing, notes
from blackspot.sites.kept import add_note, change_site, delete_note, keep_site, kept_sites, merge_sites, remove_site
from blackspot.sites.site import Site
from blackspot.store import audit
from blackspot.store.persistence.backup import back_up, restore
from tests.sites.cases import crashes, typed


@pytest.fixture
def version(dataset):
    return dataset(crashes(6, 0) + crashes(6, 200)).version


def circle(version, east_m):
    return (drawing.disc(version, typed((east_m, 0)), 50),)


def texts(workspace, version, site):
    return [note.text for note in notes.site_notes(workspace, version.dataset, site)]


def test_a_note_keeps_its_place_and_has_a_day_and_an_author(workspace, version):
    unkept = Site(name="Mill", parts=circle(version, 0))
    with audit.acting_as("ana@example.org"):
        site = add_note(workspace, version.dataset, unkept, " Hedge hides\r\nthe sign ")
    add_note(workspace, version.dataset, unkept, "From a page that has not seen it kept")
    assert kept_sites(workspace, version.dataset) == (site,)
    first, second = notes.site_notes(workspace, version.dataset, site)
    assert (first.day, first.author, first.text) == (date.today(), "ana@example.org", "Hedge hides\nthe sign")
    assert second.author == ""
    assert not any("Hedge" in event.detail for event in audit.events(workspace))


def test_notes_come_back_from_a_backup(workspace, version, tmp_path):
    site = add_note(workspace, version.dataset, Site(name="Mill", parts=circle(version, 0)), "Hedge hides the sign")
    back_up(workspace, tmp_path / "backup.zip")
    restored, _ = restore(tmp_path / "backup.zip", tmp_path / "restored")
    [kept] = kept_sites(restored, version.dataset)
    assert texts(restored, version, kept) == texts(workspace, version, site) == ["Hedge hides the sign"]


def test_notes_outlast_renaming_redrawing_and_merging_but_not_the_site(workspace, version):
    name = version.dataset
    first, second = (keep_site(workspace, name, own, circle(version, m)) for own, m in (("A", 0), ("B", 200)))
    add_note(workspace, name, first, "one")
    add_note(workspace, name, second, "two")
    first = change_site(workspace, name, first, name="C", parts=circle(version, 10))
    assert texts(workspace, version, first) == ["one"]
    merged = merge_sites(workspace, name, first, [second])
    assert texts(workspace, version, merged) == ["one", "two"]
    remove_site(workspace, name, merged)
    heirs = [keep_site(workspace, name, own, circle(version, m)) for own, m in (("A", 0), ("B", 200))]
    assert [texts(workspace, version, site) for site in heirs] == [[], []]


@pytest.mark.parametrize("text", [" \n", "x" * 2001])
def test_a_refused_note_keeps_no_site(workspace, version, text):
    with pytest.raises(ChoiceError):
        add_note(workspace, version.dataset, Site(name="Mill", parts=circle(version, 0)), text)
    assert not kept_sites(workspace, version.dataset)


def test_notes_are_limited_and_deleted_once(workspace, version, monkeypatch):
    monkeypatch.setattr(notes, "MOST_NOTES", 2)
    site = keep_site(workspace, version.dataset, "A", circle(version, 0))
    for text in ("one", "two"):
        add_note(workspace, version.dataset, site, text)
    with pytest.raises(ChoiceError, match="at most 2"):
        add_note(workspace, version.dataset, site, "three")
    first = notes.site_notes(workspace, version.dataset, site)[0]
    delete_note(workspace, version.dataset, site, first)
    with pytest.raises(WorkspaceError, match="meanwhile"):
        delete_note(workspace, version.dataset, site, first)
    assert texts(workspace, version, site) == ["two"]
