def test_the_demo_is_compared_per_head(shared, demo, open_page):
    app = open_page("progress", dataset="demo", view="rates", count="casualties")
    assert any("casualties per 100" in each.value for each in app.markdown)
    assert len(app.dataframe[0].value) == 8


def test_a_table_is_added_once_its_unit_is_given(open_page):
    app = open_page("progress", dataset="demo", view="rates")
    table = b"District,Traffic\nOld Town,40\nSaltpans,50\nWindmills,45\n"
    app.file_uploader[0].set_value(("traffic.csv", table, "text/csv")).run()
    next(box for box in app.selectbox if "unit" in box.label).set_value("million-vehicle-km").run()
    next(button for button in app.button if button.label == "Add the table").click().run()
    assert not app.exception
    assert any("per billion vehicle" in each.value for each in app.markdown)
