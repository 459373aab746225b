from datetime import date

import numpy as np
import pytest

import blackspot
from blackspot.errors import ChoiceError
from blackspot.programme.adopting import adopt, is_adopted
from blackspot.programme.asking import asked_programme
from blackspot.records.selection import Selection
from blackspot.sites import kept
from blackspot.sites.outcomes import programme_outcomes
from blackspot.spots.members import crashes_in
from blackspot.store.queries.arrays import flags
from blackspot.workflows.demo.dataset import open_dataset


def test_a_programme_from_adoption_to_its_result(workspace):
    demo = Selection(open_dataset(workspace, "demo"))

    def chosen(budget=300_000, **options):
        return asked_programme(demo.during(2016, 2020), budget, "gb", top=40, **options)

    def sites():
        return kept.kept_sites(workspace, "demo")

    def audited():
        with workspace.transaction() as connection:
            return connection.execute("SELECT count(*) FROM audit WHERE detail LIKE 'adopted%'").fetchone()[0]

    with pytest.raises(ChoiceError, match="nothing to adopt"):
        adopt(chosen(1))
    first = chosen()
    assert not is_adopted(first, sites())
    assert len(adopt(first).changed) == len(first.schemes) == len(sites())
    assert sum(site.plans[0].cost for site in sites()) == pytest.approx(first.cost)
    assert sum(site.plans[0].ksi.saved for site in sites()) == pytest.approx(first.ksi_saved.central, abs=1e-4)
    assert {site.plans[0].period for site in sites()} == {(date(2016, 1, 1), date(2020, 12, 31))}

    # Choosing again does not spend the budget a second time, unless it is for a programme of another name.
    assert is_adopted(chosen(), sites())
    assert not adopt(chosen()).changed
    assert audited() == 1
    assert {own.site.parts for own in chosen(name="Phase 2").schemes}.isdisjoint(site.parts for site in sites())

    revised = chosen(exclude=[sites()[0].name])
    assert sites()[0].name in adopt(revised).withdrawn
    assert {site.parts for site in sites() if site.plans} == {own.site.parts for own in revised.schemes}

    built = [kept.change_site(workspace, "demo", site, scheme_date=date(2021, 1, 1)) for site in sites() if site.plans]
    with pytest.raises(ChoiceError, match="has a scheme that is built"):
        adopt(chosen())

    # The planted truth: each scheme removes just the share of later crashes that it was forecast to.
    later = crashes_in(demo.during(2021, 2025), [site.spots(demo.version)[0] for site in built])
    random, shares = np.random.default_rng(0), [1 - site.plans[0].crashes.ratio for site in built]
    gone = [random.permutation(own)[: round(share * len(own))] for own, share in zip(later, shares, strict=True)]
    [outcome] = programme_outcomes(demo.among(np.setdiff1d(flags(demo).crashes, np.concatenate(gone))), sites())
    assert outcome.pooled.low < outcome.forecast_ratio < outcome.pooled.high < 1
    unbuilt = blackspot.load("demo").outcomes()
    assert len(unbuilt) == len(built)
    totals = unbuilt.to_frame()[["after", "expected_without"]].sum()
    assert totals["after"] == pytest.approx(totals["expected_without"], rel=0.05)
    assert "more than chance" not in unbuilt.finding
