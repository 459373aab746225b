"""What a record's label says of its junction and its traffic control, in the languages of data/junction-words.toml."""

import re
from functools import cache

from blackspot.records.spelling import words
from blackspot.shipped import shipped_toml

FORMS = ("multi_arm", "roundabout", "crossroads", "t_junction", "slip_road")


def layout_meaning(field: str, label: str) -> str | None:
    """The name of the first of a field's lists that fits the label, such as "t_junction"; None if it says nothing."""
    text = " ".join(words(label))
    found = next((name for name, signs in _signs(field) if signs.search(text)), None)
    return None if found == "unsaid" else found


@cache
def _signs(field: str) -> list[tuple[str, re.Pattern[str]]]:
    return [(name, re.compile("|".join(own))) for name, own in shipped_toml("junction-words.toml")[field].items()]
