import csv

from playwright.sync_api import expect

from tests.browser.grids import click_until

HOSTILE = "![x](http://127.0.0.1:1/hostile.png) <img src=hostile.png>"
COUNT_MENU_X = 486  # the longest condition sets the width of the column before it


def test_a_click_shows_its_own_rule_after_sorting_and_searching(dataset, visitor, page):
    # The larger a group, the stronger its evidence, so ascending counts reverse the order.
    groups = {"alpha": 90, "beta": 60, HOSTILE: 30}
    rows = [{"kerb": kerb, "severity": "serious"} for kerb, size in groups.items() for _ in range(size)]
    rows += [{"kerb": kerb, "severity": "slight"} for kerb in groups for _ in range(20)]
    rows += [{"kerb": "none", "severity": "slight" if i % 10 else "serious"} for i in range(900)]
    dataset(rows, name="kerbs")
    visitor.open("rules", dataset="kerbs")
    title, table = page.get_by_role("heading", level=3), page.get_by_test_id("stDataFrame").first

    expect(title).to_contain_text("alpha")
    click_until(table, title.filter(has_text="beta"), 100, 2)
    expect(page.get_by_text("The first share is likely")).to_be_in_viewport()
    visitor.settle()

    click_until(table, page.get_by_text("Sort ascending"), COUNT_MENU_X, 0)
    page.get_by_text("Sort ascending").click()
    click_until(table, title.filter(has_text="<img src"), 100, 1)
    visitor.settle()

    page.get_by_role("radio", name="Scatter").click()
    page.locator(".scatterlayer .point").first.click(force=True)
    expect(title).to_contain_text("alpha")
    visitor.settle()

    page.get_by_role("textbox", name="Search", exact=True).fill("beta")
    page.keyboard.press("Enter")
    expect(title).to_contain_text("beta")
    visitor.settle()
    page.get_by_role("button", name="Download").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    with download.value.path().open(encoding="utf-8-sig") as file:
        assert [(row["if"], row["count"]) for row in csv.DictReader(file)] == [("kerb: beta", "60")]
    assert not [url for url in visitor.requests if "hostile" in url]
