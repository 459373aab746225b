import pytest
from streamlit.testing.v1 import AppTest

from blackspot.shipped import APP_FOLDER

# AppTest draws nothing for a script that only makes an st.App, so this one calls the router's main().
ENTRY = f"import runpy\nrunpy.run_path({str(APP_FOLDER / 'streamlit_app.py')!r})['main']()\n"
URL_PATHS = {"import_files": "import"}


@pytest.fixture
def open_page(tmp_path):
    """Runs pages/NAME.py through the router, with the URL's query, in the test's own workspace."""

    def opened(name, **query):
        entry = tmp_path / "entry.py"
        entry.write_text(ENTRY, encoding="utf-8")
        app = AppTest.from_file(entry, default_timeout=120)
        app.query_params.update(query)
        assert (APP_FOLDER / "pages" / f"{name}.py").is_file()
        # Before its first run, AppTest takes a page's URL path from a file's name.
        link = tmp_path / f"{URL_PATHS.get(name, name)}.py"
        link.touch()
        app.switch_page(link.name).run()
        assert not app.exception, app.exception[0].message
        return app

    return opened


@pytest.fixture
def shared(shared_workspace, monkeypatch):
    """Points the pages at the workspace of the `demo`, `leeds` and `gb_2015` fixtures."""
    monkeypatch.setenv("BLACKSPOT_WORKSPACE", str(shared_workspace.root))
