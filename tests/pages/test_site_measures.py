from blackspot.appraisal.measures import measures, shipped_measures
from blackspot.appraisal.values import choose_values, chosen_values, from_income
from blackspot.ui.widgets.text import plain
from tests.appraisal.test_proposals import town_rows


def labelled(widgets, label, which=0):
    return [own for own in widgets if own.label == label][which]


def test_a_shipped_measure_is_edited_and_own_values_are_saved(dataset, workspace, open_page):
    dataset(town_rows((20, {"severity": "serious"})), name="town")
    app = open_page("site", spot="1", view="measures")

    def run():
        app.session_state["assumptions"] = True
        assert not app.run().exception

    run()
    labelled(app.selectbox, "Measure").set_value("humps")
    run()
    labelled(app.number_input, "Life in years").set_value(5)
    labelled(app.button, "Save the measure").click()
    run()
    assert measures(workspace).named("humps") == shipped_measures().named("humps").changed(life=5, life_source="")

    labelled(app.text_input, "Currency").set_value("EUR")
    labelled(app.button, "Save and use these values").click()
    run()
    assert "These amounts are in GBP" in app.error[0].value
    labelled(app.text_input, "Currency").set_value("GBP")
    labelled(app.number_input, "Discount rate (%)").set_value(1.5)
    labelled(app.button, "Save and use these values").click()
    run()
    own = chosen_values(workspace)
    assert (own.name, own.discount_rate, own.per_casualty["fatal"]) == ("ours", 0.015, 2_652_796)


def test_a_rate_gives_example_costs_in_any_currency(dataset, workspace, open_page):
    dataset(town_rows((20, {"severity": "serious"})), name="town")
    choose_values(workspace, from_income(500_000, "SEK", 2024))
    app = open_page("site", spot="1", view="measures")
    app.session_state["assumptions"] = True
    labelled(app.run().number_input, "SEK to a pound").set_value(10)
    labelled(app.button, "Fill the gaps with examples").click()
    app.session_state["assumptions"] = True
    assert plain("SEK 60,000") in app.run().table[0].value["Cost"].iloc[0]
