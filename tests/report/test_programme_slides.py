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
    assert "withheld" not in schemes
    assert "At example costs" in last
    assert "from a budget of £60,000" in last


def test_a_slide_that_withholds_a_place_says_why(shared_workspace, demo):
    few = demo.during(2025, 2025).having("casualty_under_18", "yes")
    report = briefing(shared_workspace, few, Brief(sections=("people",)))
    slides = as_slides(ending_on(report, asked_programme(few, 100_000, "gb", top=20))).decode()
    [schemes] = [own for own in slides.split("<section") if "Place withheld" in own]
    assert "could point to fewer than 5 crashes" in schemes
