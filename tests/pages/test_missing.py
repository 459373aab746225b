"""Every page, with each role, on records that have no streets, and also lack places, dates or severity."""

import random
import time

import pytest
from streamlit.user_info import UserInfoProxy

from blackspot.shipped import APP_FOLDER
from blackspot.workflows.shared_briefing import Brief, SharedBriefing, share_briefing
from tests.browser.signing_in import ACCOUNTS, write_settings
from tests.pages.test_pages import words
from tests.pages.test_roles import OPEN_TO

VIEWS = {
    "black_spots": ("risk", "network", "places", "backtest"),
    "site": ("measures", "scheme"),
    "progress": ("rates",),
    "driver_warnings": ("route",),
}
PAGES = [path.stem for path in sorted((APP_FOLDER / "pages").glob("*.py"))]
COLUMNS = {"places": ("longitude", "latitude"), "dates": ("date",), "severity": ("severity",)}
# What a page, or a view of it, must say. Any other must give a result.
NO_STREETS = {
    "black_spots risk": "Add its streets",
    "black_spots network": "Add its streets",
    "black_spots places": "no named places",
}
SAYS = {
    "places": {
        **dict.fromkeys(("heat_map", "black_spots", "site", "driver_warnings"), "has a location"),
        "patrol": "needs areas or locations",
        "programme": "coordinates",
    },
    "dates": {
        **dict.fromkeys(("overview", "progress", "programme", "site"), "no dates"),
        "black_spots backtest": "has a year",
        "patrol": "does not record day",
        **NO_STREETS,
    },
    "severity": {**dict.fromkeys(("overview", "programme", "site measures"), "does not record severity"), **NO_STREETS},
}
EMPTY_ANYWAY = {
    "progress rates": "add a table",
    "review": "Nothing has been sent",
    "rules": "No rule passes",
}


def records(without):
    rng = random.Random(0)
    rows = [
        {
            "crash_id": f"C{i}",
            "date": f"{2016 + i % 5}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
            "time": f"{rng.randrange(24):02}:30",
            "longitude": -1.5 + 0.01 * int(rng.expovariate(0.3)),
            "latitude": 53.8 + rng.uniform(0, 0.0003),
            "severity": rng.choice(["fatal", "serious", "slight", "slight", "slight"]),
            "weather": rng.choice(["fine", "rain"]),
        }
        for i in range(200)
    ]
    return [{name: value for name, value in row.items() if name not in COLUMNS[without]} for row in rows]


@pytest.mark.parametrize("missing", COLUMNS)
def test_every_page_gives_a_result_or_says_what_is_missing(open_page, dataset, workspace, monkeypatch, missing):
    selection, says = dataset(records(missing), name="town"), EMPTY_ANYWAY | SAYS[missing]

    def check(page, view=None):
        app = open_page(page, **({"view": view} if view else {}))
        expected, said = says.get(f"{page} {view}", says.get(page)), words(app.info)
        assert app.title and not app.error and not app.warning, (page, view)
        assert expected in said if expected else not said, (page, view, said)

    for page in PAGES:
        for view in (None, *VIEWS.get(page, ())):
            check(page, view)

    share_briefing(workspace, SharedBriefing.of(selection, Brief()))
    write_settings(workspace.root)
    for account, pages in OPEN_TO.items():  # test_roles.py shows that they are refused the others
        claims = ACCOUNTS[account] | {"is_logged_in": True, "iat": time.time()}
        monkeypatch.setattr(UserInfoProxy, "to_dict", lambda _, claims=claims: claims)
        for page in sorted(pages):
            check(page)
