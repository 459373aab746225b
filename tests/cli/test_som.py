import numpy as np

from tests.som.kinds import VARIABLES, planted


def test_the_map_as_json_and_its_clusters_as_a_filter(blackspot, dataset):
    dataset(planted(), name="town")
    found = blackspot.json("som", "town", "--variables", ",".join(VARIABLES), "--no-location", "--save-as", "Sort")
    hits = np.array(found["hits"])
    assert hits.shape == np.shape(found["u_matrix"]) == (15, 15)
    assert sorted(hits[hits > 0]) == [120, 160, 200]
    assert (found["quantization_error"], found["topographic_error"], np.max(found["u_matrix"])) == (0, 0, 1)
    summary = blackspot.json("summary", "town", "--where", f"Sort={found['clusters'][1]['name']}")
    assert summary["severity"] == {"serious": 80, "slight": 80}


def test_the_sweep_as_json_and_a_mistake_as_one_message(blackspot, dataset):
    dataset(planted(), name="town")
    first = blackspot.json("som", "town", "--sweep", "single")["sweep"][0]
    assert (first["variables"], first["related"], first["crashes"]) == (["weekend"], True, 480)
    refused = blackspot("som", "town", "--size", "2")
    assert refused.returncode and "size" in refused.stderr and "Traceback" not in refused.stderr
