"""Using tables. They are drawn on a canvas, which gives no sign of being ready and ignores a click until it is."""

from playwright.sync_api import TimeoutError as TimedOut
from playwright.sync_api import expect

ROW_PX = 33
_TRIES, _TRY_MS = 20, 3000
_SENT_AFTER_MS = 600  # Streamlit holds an edit back for a moment, and shows nothing of that


def click_until(grid, shown, x, row):
    """Clicks a cell until `shown` appears. `row` is 0 for the header, and `x` is in pixels."""
    _until(lambda: grid.click(position={"x": x, "y": ROW_PX * (row + 0.5)}), shown)


def edit(grid, across, row, text, shown=None):
    """Types into a cell until `shown` appears, or else its row has the text. `across` is 0 to 1, `row` from 0."""
    page, typed = grid.page, grid.locator("tbody tr").nth(row).filter(has_text=text)
    editor = page.locator("#portal").locator("input, textarea")

    def type_in():
        if not editor.count():
            grid.dblclick(position={"x": across * grid.bounding_box()["width"], "y": ROW_PX * (row + 1.5)})
        editor.fill(text, timeout=_TRY_MS)
        page.wait_for_timeout(_SENT_AFTER_MS)
        editor.press("Enter", timeout=_TRY_MS)
        page.wait_for_timeout(_SENT_AFTER_MS)

    _until(type_in, shown or typed)


def _until(act, shown):
    for _ in range(_TRIES):
        try:
            if not shown.count():
                act()
            return expect(shown).to_be_attached(timeout=_TRY_MS)
        except (AssertionError, TimedOut):
            continue
    raise AssertionError("The table did not answer")
