from playwright.sync_api import expect


def click_label(page, text):
    """Plotly's labels lie under the layer that takes the pointer, so the mouse goes to where one is drawn."""
    label = page.locator(".js-plotly-plot .textpoint text").get_by_text(text, exact=True)

    # A click counts only once Plotly has noticed the hover, and a chart that is still being drawn may miss a move.
    for _ in range(60):
        if box := label.bounding_box():
            page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=3)
        page.wait_for_timeout(250)
        if box == label.bounding_box() and page.locator(".js-plotly-plot .hovertext").count():
            page.mouse.down()
            page.mouse.up()
            return
    raise AssertionError(f"The pointer never reached “{text}”")


def test_a_node_a_letter_and_a_name_each_lead_to_their_crashes_without_scrolling(dataset, visitor, page):
    kinds = {"dry": 71, "wet": 43, "ice": 17}
    dataset([{"surface": surface} for surface, count in kinds.items() for _ in range(count)], name="roads")
    visitor.open("som", dataset="roads")
    page.get_by_role("button", name="B: on a wet or slippery road").click()
    visitor.sees("60 crashes, 46% of all.")
    click_label(page, "71")
    visitor.sees("One node of A")
    expect(page.get_by_text("71 crashes, 54% of all.")).to_be_in_viewport()
    page.get_by_role("button", name="All the clusters").click()
    visitor.sees("Click a cluster to see")
    click_label(page, "B")
    visitor.sees("Cluster B")
