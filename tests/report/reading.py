"""Reading a Report as its reader would."""

import json
import re

from blackspot.report.rendering import as_json


def words(report):
    return json.dumps(as_json(report), ensure_ascii=False)


def section(report, name):
    return next(own for own in report.sections if own.name == name)


def blocks(within, kind):
    for block in within:
        if isinstance(block, kind):
            yield block
        for column in getattr(block, "columns", ()):
            yield from blocks(column, kind)


def pages(pdf):
    return len(re.findall(rb"/Type ?/Page\b", pdf))
