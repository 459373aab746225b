def test_the_demo_is_compared_per_head(shared, demo, open_page):
    app = open_page("progress", dataset="demo", view="rates", count="casualties")
    assert any("casualties per 100" in each.value for each in app.markdown)
    assert len(app.dataframe[0].value) == 8
