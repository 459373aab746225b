def test_the_import_says_which_columns_to_check(blackspot, tmp_path):
    (tmp_path / "a.csv").write_text("Crash ID,Date,Severity\n1,2020-01-13,1\n2,2020-01-14,3\n", encoding="utf-8")
    done = blackspot("import", "a.csv", "--name", "d", "--profile", "none")
    assert done.returncode == 0
    assert "Check the column “Severity”" in done.stderr
