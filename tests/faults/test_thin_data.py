"""Every page, in each of its views, and every analysis command, on records that give them little to work with."""

import json

import pytest

from tests.faults.reading import NOT_A_VALUE, PAGES, all_words, has_an_answer, views, words
from tests.pages.town import town

NOTHING, ONE = ["severity=fatal", "weather=snow"], ["severity=fatal"]
# The rows kept, the columns left out, and the filter.
CASES = {
    "an empty selection": (slice(None), (), NOTHING),
    "one crash selected": (slice(None), (), ONE),
    "one crash in all": (slice(1), (), []),
    "no places": (slice(None), ("longitude", "latitude"), []),
    "no dates": (slice(None), ("date", "time"), []),
    "no severity": (slice(None), ("severity",), []),
}
ANALYSES = [
    "summary",
    "export --out OUT.geojson",
    "spots",
    "patterns",
    "backtest --train 2019 --test 2020",
    "risk",
    "sites",
    "som --variables weather,surface",
    "rules",
    "review",
    "network --variables weather,surface --query surface",
    "compare --target weather --models baseline,c50",
    "patrol",
    "publish --out OUT",
    "report --out OUT.html",
]
UNFILTERED = ("sites", "review", "audit", "groupings", "import_files", "quality")


@pytest.fixture(params=CASES)
def where(request, dataset):
    rows, without, where = CASES[request.param]
    dated = [row | {"date": f"{2019 + i % 2}{row['date'][4:]}"} for i, row in enumerate(town()[rows])]
    dataset([{key: value for key, value in row.items() if key not in without} for row in dated], name="thin")
    return where


def test_every_view_of_every_page(open_page, where):
    for page in PAGES:
        app = open_page(page, dataset="thin", where=where)
        for trail in views(app):
            assert has_an_answer(app) and not app.error, (page, trail, words(app.error))
            assert not NOT_A_VALUE.search(all_words(app)), (page, trail, all_words(app))
            assert where != NOTHING or page in UNFILTERED or "remove a condition" in words(app.info), (page, trail)


def test_every_analysis_command(command, where, tmp_path):
    for line in ANALYSES:
        name, *options = (word.replace("OUT", str(tmp_path / "out")) for word in line.split())
        conditions = [] if name in UNFILTERED else [f"--where={term}" for term in where]
        ended = command(name, "thin", *options, *conditions, "--json")
        if ended.error:
            assert ended.error.startswith("Error: ") and not ended.out, (line, ended.error)
        else:
            assert json.loads(ended.out), line
        said = ended.error or ended.out.replace('"None"', "")  # a briefing's word for having no filter
        assert not NOT_A_VALUE.search(said), (line, said)
