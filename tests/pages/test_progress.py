def labelled(widgets, label):
    return next(own for own in widgets if own.label == label)


def town(dataset):
    days = [
        f"{year}-{month:02}-{day:02}" for year in range(2012, 2020) for month in range(1, 13) for day in range(1, 29)
    ]
    rows = [{"date": day, "severity": "serious", "area": area} for day in days for area in ("East", "West")]
    return dataset(
        [row for row in rows if row["area"] == "East" or row["date"] < "2017" or row["date"][-1] in "13579"],
        name="town",
    )


def test_the_page_opens_on_an_example_that_can_be_saved(open_page, dataset):
    town(dataset)
    app = open_page("progress", dataset="town")
    assert any("no target is saved" in own.value for own in app.markdown)
    assert app.dataframe[0].value["name"].tolist() == ["East", "West"]
    app = labelled(app.button, "Save").click().run()
    assert labelled(app.selectbox, "Target").value == "Target"


def test_the_period_before_goes_in_the_address_and_adds_the_changes(open_page, dataset):
    town(dataset)
    app = labelled(open_page("overview", dataset="town").selectbox, "Compare with").set_value("previous").run()
    assert "2017-2019" in app.query_params["years"] and "previous" in app.query_params["against"]
    assert app.dataframe[0].value.iloc[0][["count", "against"]].tolist() == [36 * 42, 36 * 56]


def test_an_overlap_is_explained_and_the_page_stays(open_page, dataset):
    town(dataset)
    app = open_page("overview", dataset="town", years="2015-2019", against="2015")
    assert "overlaps" in app.warning[0].value and app.metric
