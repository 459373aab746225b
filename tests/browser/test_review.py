from playwright.sync_api import expect

from blackspot.review.queue import entries, send
from tests.browser.driving import Server, Visitor
from tests.review.cases import HOSTILE, rule, send_streets, streets


def begin(visitor, name):
    visitor.open("review")
    visitor.page.get_by_role("textbox", name="Your name").fill(name)
    visitor.page.keyboard.press("Enter")
    visitor.sees("You have judged 0 of")


def test_two_browsers_and_a_killed_server_lose_no_verdict(browser, workspace, dataset):
    send_streets(workspace, dataset(streets(4), name="town"), 4)
    with Server(workspace.root) as server, Visitor(browser, server.url) as one, Visitor(browser, server.url) as other:
        begin(one, "Reviewer A")
        begin(other, "Reviewer B")
        for number in range(3):
            for visitor, label in ((one, "Accept"), (other, "Reject")):
                # With no Enter or Tab, so the text is still only in the browser when the button is pressed.
                visitor.page.get_by_role("textbox", name="Comment").press_sequentially(f"{label} {number}")
                visitor.page.get_by_role("button", name=label).click()
            for visitor in (one, other):
                visitor.sees(f"You have judged {number + 1} of 4")
    # Leaving the block killed the server with no warning.
    saved = [{(v.reviewer, v.decision, v.comment) for v in entry.history} for entry in entries(workspace, "town")]
    given = [{("Reviewer A", "accept", f"Accept {n}"), ("Reviewer B", "reject", f"Reject {n}")} for n in range(3)]
    assert saved == [*given, set()]


def test_a_double_click_judges_one_entry_and_hostile_text_stays_text(visitor, page, workspace, dataset):
    rows = [row | {"street": row["street"].replace("street 2", HOSTILE[1])} for row in streets(3)]
    town = dataset(rows, name="town")
    send_streets(workspace, town, 2)
    send(workspace, town.version, [rule(town, f"street={HOSTILE[1]}")])
    begin(visitor, HOSTILE[2])
    accept = page.get_by_role("button", name="Accept")
    expect(accept).to_be_in_viewport(ratio=1)
    # Holds the next entry in its first moment, when the second half of a slow double click would come.
    buttons = f'[class*="{entries(workspace, "town")[1].id}"] button'
    stopped = page.add_style_tag(content=buttons + "{ animation-play-state: paused !important; }")
    accept.dblclick()
    visitor.sees("You have judged 1 of 3")
    accept.click(force=True)
    stopped.evaluate("style => style.remove()")
    page.get_by_role("button", name="Reject").click()
    visitor.sees("You have judged 2 of 3")
    expect(page.get_by_role("heading", level=3)).to_contain_text("![x](http")
    assert [[v.decision for v in entry.history] for entry in entries(workspace, "town")] == [["accept"], ["reject"], []]
    assert not [url for url in visitor.requests if "x.png" in url]
