import pytest

from blackspot.appraisal.values import values_named
from blackspot.errors import FileError


@pytest.mark.parametrize(
    ("text", "message"),
    [("#" * (5 * 10**6 + 1), "over 5 MB"), ("a = " + "[" * 5000 + "]" * 5000, "not valid TOML")],
    ids=["large", "deep"],
)
def test_an_outsize_toml_file_is_refused(workspace, tmp_path, text, message):
    (tmp_path / "values.toml").write_text(text, encoding="utf-8")
    with pytest.raises(FileError, match=message):
        values_named(workspace, str(tmp_path / "values.toml"))
