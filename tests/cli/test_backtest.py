def test_the_back_test_gives_each_method_and_refuses_overlapping_years(blackspot, demo, shared_workspace):
    command = ("backtest", "demo", "--workspace", shared_workspace.root, "--train", "2019-2021", "--test")
    result = blackspot.json(*command, "2022-2024", "--top", 10, "--methods", "cells,coverage")
    assert [row["method"] for row in result["methods"]] == ["coverage", "cells"]
    for row in result["methods"]:
        assert (len(row["curve"]), round(row["curve"][-1])) == (11, row["later_crashes"])
        assert 0 < row["later_ksi"] < row["later_crashes"] < result["later_crashes"]
    refused = blackspot(*command, "2021-2024")
    assert refused.returncode
    assert "overlap" in refused.stderr
