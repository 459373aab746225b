"""What a reader sees on a page, and the ways to get to every part of it."""

import re

from streamlit.runtime.state.common import TESTING_KEY

from blackspot.shipped import APP_FOLDER

PAGES = sorted(path.stem for path in (APP_FOLDER / "pages").glob("*.py"))
_SAID = ("title", "header", "subheader", "markdown", "caption", "text", "info", "warning", "error", "success")
_DRAWN = ("plotly_chart", "deck_gl_json_chart", "dataframe", "table", "metric", "iframe", "imgs", "file_uploader")
NOT_A_VALUE = re.compile(r"(?<![\w-])(nan|NaN|NaT|-?inf|Infinity|<NA>|None(?! of\b| is\b| was\b| has\b| yet\b))(?!\w)")


def words(elements):
    return re.sub(r"\\(.)|\*\*|\u2060", r"\1", " ".join(str(element.value) for element in elements))


def all_words(app):
    said = [words(app.main.get(kind)) for kind in _SAID]
    figures = [f"{metric.label} {metric.value} {metric.delta}" for metric in app.metric]
    frames = [table.value for table in (*app.dataframe, *app.table)]
    cells = [cell for frame in frames for cell in frame.to_numpy(object).ravel() if isinstance(cell, str)]
    return " ".join([*said, *figures, *(cell for cell in cells if cell != "None")])


def has_an_answer(app):
    """A result, or a message in its place."""
    return any(len(app.main.get(kind)) for kind in (*_DRAWN, "markdown", "caption", "info", "warning", "error"))


def views(app):
    """Opens each tab and each choice of a segmented control in turn, also those within others, and yields its name."""
    seen = set()

    def visit(trail):
        assert not app.exception, (trail, app.exception[0].message, app.exception[0].stack_trace[-3:])
        yield trail
        fresh = [switch for switch in _switches(app) if switch[0] not in seen]
        seen.update(name for name, *_ in fresh)
        for name, current, options in reversed(fresh):  # the innermost first, while it is still on show
            for option in options:
                if option != current and _choose(app, name, option):
                    yield from visit((*trail, option))

    return visit(())


def _switches(app):
    for block in app.main.get("tab_container"):
        if key := _key(block):
            labels = [tab.label for tab in block.children.values()]
            yield key, app.session_state[key], labels
    for control in app.main.get("button_group"):
        if not isinstance(control.value, list):
            current = None if control.value is None else control.format_func(control.value)
            yield control.label, current, list(control.options)


def _key(block):
    return block.proto.tab_container.id.split("-", 2)[-1]


def _choose(app, name, option):
    if any(_key(block) == name for block in app.main.get("tab_container")):
        app.session_state[name] = option
        return app.run()
    for control in app.main.get("button_group"):
        if control.label == name and option in control.options:
            app.session_state[TESTING_KEY][control.id] = str  # so that it takes the option by its label
            return control.set_value(option).run()
    return None
