import pytest

from blackspot.records.junction_words import layout_meaning


@pytest.mark.parametrize(
    ("field", "meaning", "labels"),
    [
        ("junction", None, ["Not coded", "Non communiqué", "Zebra crossing", "Cruce peatonal", "Crossover"]),
        ("junction", "entrance", ["Tasoristeys", "Cruce ferroviario", "Passaggio a livello", "Rail Xing"]),
        ("junction", "section", ["No", "Not at or within 20 metres of junction", "Not Divided", "Sin intersección"]),
        ("junction", "junction", ["Y", "Non-signalised intersection", "Junction (not roundabout)"]),
        ("junction", "t_junction", ["T", "Y-Junction", "En Y", "Kruispunt, 3 takken"]),
        ("junction", "multi_arm", ["Multiple", "More than 4 arms (not roundabout)"]),
        ("traffic_control", None, ["No Passing Zone", "No registrado", "RX Bells/Lights", "Temporary signals"]),
        ("traffic_control", "none", ["None", "No controls present", "Not signalised", "Without signals"]),
        ("traffic_control", "signals", ["Traffic light", "Stop light", "Stop and go light", "Signalised roundabout"]),
        ("traffic_control", "priority", ["Stop", "Señal de stop", "Give way or uncontrolled"]),
    ],
)
def test_labels_mean_what_an_engineer_would_take_them_for(field, meaning, labels):
    assert {label: layout_meaning(field, label) for label in labels} == dict.fromkeys(labels, meaning)
