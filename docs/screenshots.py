"""Makes the guide's pictures from the synthetic demo town. Run from the top of a checkout:

python -m docs.screenshots [NAME...]
"""

import sys
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import sync_playwright

from blackspot.workflows.demo.files import write_demo
from tests.browser.driving import Server, Visitor, drop_zone, launch

FOLDER = Path(__file__).parent / "images"
WINDOW = {"width": 1280, "height": 720}
DRAWING_MS = 4000  # nothing on a page tells when WebGL has drawn

# Each picture's page, and what its address adds to the dataset.
PICTURES = {
    "heat-map": ("heat_map", {}),
    "black-spots": ("black_spots", {}),
    "site": ("site", {"spot": 1}),
    "collision-diagram": ("site", {"spot": 1, "view": "diagram"}),
    "programme": ("programme", {}),
    "differences": ("differences", {}),
    "patrol": ("patrol", {}),
    "warning": ("driver_warnings", {"view": "route"}),
    "briefing": ("briefing", {}),
    "import": ("import", {}),
}


def drop_files(visitor: Visitor) -> None:
    with TemporaryDirectory() as folder:
        drop_zone(visitor.page).set_input_files(write_demo(Path(folder), crashes=3_000).tables)
        heading = visitor.page.get_by_text("What was understood").first
        heading.wait_for()
    visitor.settle()
    # The town is invented, and lies in open sea, so the import has to be told that its coordinates are right.
    visitor.page.get_by_role("button", name="Change").nth(2).click()
    visitor.choose("Order of x and y", "As given")
    visitor.sees("at sea")
    visitor.page.evaluate("document.activeElement.blur()")  # closes a tooltip
    heading.evaluate("heading => { heading.style.scrollMarginTop = '80px'; heading.scrollIntoView() }")
    visitor.page.wait_for_timeout(DRAWING_MS)


def start_the_drive(visitor: Visitor) -> None:
    phone = visitor.page.frame_locator("iframe")
    phone.get_by_role("button", name="Start").click()
    phone.get_by_text("Black spot ahead").first.wait_for()


FURTHER_STEPS = {"import": drop_files, "warning": start_the_drive}
# Pictures of one part of a page, which is too tall for the window.
PARTS = {"collision-diagram": ".diagram img"}


def take(visitor: Visitor, name: str) -> Path:
    page, query = PICTURES[name]
    visitor.page.set_viewport_size(WINDOW)
    visitor.open(page, dataset="demo", **query)
    visitor.page.wait_for_timeout(DRAWING_MS)
    if name in FURTHER_STEPS:
        FURTHER_STEPS[name](visitor)
    target = FOLDER / f"{name}.png"
    if name in PARTS:
        visitor.page.set_viewport_size(WINDOW | {"height": 2000})
    shown = visitor.page.locator(PARTS[name]) if name in PARTS else visitor.page
    picture = Image.open(BytesIO(shown.screenshot())).convert("RGB")
    picture.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1).save(target, optimize=True)  # a third of the size
    return target


def main() -> None:
    with TemporaryDirectory() as workspace, Server(workspace) as server, sync_playwright() as playwright:
        browser = launch(playwright)
        for name in sys.argv[1:] or PICTURES:
            with Visitor(browser, server.url) as visitor:
                target = take(visitor, name)
            print(f"{target}: {target.stat().st_size // 1024} KB", flush=True)


if __name__ == "__main__":
    main()
