from playwright.sync_api import expect

from tests.sites.cases import collision_town


def test_a_group_lists_its_crashes_by_mouse_and_by_keyboard(workspace, visitor):
    crossing, oncoming = (
        [("south", "going_ahead"), ("east", "going_ahead")],
        [("west", "going_ahead"), ("east", "going_ahead")],
    )
    collision_town(workspace, [(crossing, {})] * 4 + [(oncoming, {})] * 2)
    page, dialog = visitor.page, visitor.page.get_by_role("dialog")
    visitor.open("site", view="diagram")
    page.get_by_role("button", name="Right-angle, from the south and from the east: 4 crashes").click()
    expect(dialog.get_by_role("gridcell", name="c3", exact=True, include_hidden=True)).to_be_attached()
    expect(dialog.get_by_role("gridcell", name="c4", exact=True, include_hidden=True)).to_have_count(0)
    page.keyboard.press("Escape")
    expect(dialog).to_have_count(0)
    page.get_by_role("button", name="Head-on").press("Enter")
    expect(dialog.get_by_role("gridcell", name="c4", exact=True, include_hidden=True)).to_be_attached()
