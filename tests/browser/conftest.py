"""A real dashboard on loopback, and Chromium at a laptop's size to use it."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.driving import PATIENCE_S, Server, Visitor, launch


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_S * 1000)
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def server(workspace):
    """A cold dashboard on the test's own workspace, with tiles off."""
    with Server(workspace.root) as started:
        yield started


@pytest.fixture
def visitor(browser, server):
    """Its `page` is Playwright's. The test fails if any request was for another computer."""
    with Visitor(browser, server.url) as visiting:
        yield visiting
    assert visiting.outside_requests == []


@pytest.fixture
def page(visitor):
    return visitor.page
