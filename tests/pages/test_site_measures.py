from blackspot.appraisal.measures import measures, shipped_measures
from blackspot.appraisal.values import chosen_values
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
