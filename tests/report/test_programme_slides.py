import html
import re

from blackspot.programme.asking import asked_programme
from blackspot.report.briefing import briefing
from blackspot.report.programme_paper import EXAMPLES
from blackspot.report.programme_slides import ending_on
from blackspot.report.rendering import as_slides
from blackspot.workflows.shared_briefing import Brief


def test_the_slides_end_on_the_schemes_and_what_they_cost(shared_workspace, demo):
    programme = asked_programme(demo, 60_000, "gb", top=20)
    report = ending_on(briefing(shared_workspace, demo, Brief(sections=("people",))), programme)
    *_, schemes, last = map(html.unescape, re.findall("<section.*?</section>", as_slides(report).decode(), re.S))
    assert programme.schemes[0].site.name in schemes
    assert EXAMPLES in schemes
    assert "At example costs" in last
    assert "from a budget of £60,000" in last
