def test_a_target_is_added_and_periods_are_compared(blackspot, dataset):
    dataset(
        [{"year": year, "severity": "slight"} for year in range(2012, 2018) for _ in range(year - 1912)], name="town"
    )
    options = ("--add", "Half", "--measure", "crashes", "--baseline", "2012-2014", "--by", 2020)
    [target] = blackspot.json("targets", "town", *options)["targets"]
    assert (target["baseline"], target["goal"], target["latest"], target["verdict"]) == (101, 50.5, 105, "off_course")
    row = blackspot.json("summary", "town", "--years", "2015-2017", "--against", "previous")["comparison"]["rows"][0]
    assert (row["count"], row["against"], row["change_a_year"], row["verdict"]) == (312, 303, 3, "chance")
