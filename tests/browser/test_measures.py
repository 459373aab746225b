from playwright.sync_api import expect

from blackspot.appraisal.measures import measures
from tests.appraisal.test_proposals import town_rows
from tests.browser.grids import edit


def test_a_cost_is_changed_and_a_measure_added_in_another_currency(dataset, workspace, visitor):
    dataset(town_rows((20, {"severity": "serious"})), name="town")
    page = visitor.page
    visitor.open("site", spot=1, view="measures")
    visitor.sees("Costs are examples")
    page.get_by_text("Assumptions: costs, values and measures").click()
    visitor.sees("Save the costs")
    grid = page.get_by_test_id("stDataFrame").first
    grid.scroll_into_view_if_needed()
    edit(grid, 0.35, 0, "777")
    page.get_by_role("button", name="Save the costs").click()
    visitor.sees("The costs are saved")
    cost = measures(workspace).named("refuge").costs["GBP"]
    assert (cost.amount, cost.example, cost.source) == (777, False, "")

    page.get_by_role("tab", name="Values from income").click()
    page.get_by_label("GDP a head").fill("50000")
    page.get_by_label("Its currency").fill("sek")
    page.get_by_role("button", name="Use this rule").click()
    visitor.sees("No measure has a cost in SEK")
    page.get_by_role("tab", name="Measures").last.click()
    page.get_by_label("Name", exact=True).first.fill("Raised table")
    page.get_by_role("spinbutton", name="Cost (SEK)").fill("20000")
    page.get_by_role("button", name="Add the measure").click()
    expect(page.get_by_test_id("stTable")).to_contain_text("SEK 20,000")
    visitor.sees("Download every option")
    expect(page.get_by_text("Costs are examples")).to_have_count(0)
