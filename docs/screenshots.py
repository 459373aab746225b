"""Makes docs/images from the demo town. Run from the top of a checkout: python -m docs.screenshots"""

from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from tests.browser.driving import Server, Visitor, launch

FOLDER = Path(__file__).parent / "images"
DRAWING_MS = 4000  # nothing on a page tells when WebGL has drawn


def black_spots(visitor: Visitor) -> None:
    visitor.open("black_spots", dataset="demo")
    visitor.sees("Its crashes")
    visitor.page.wait_for_timeout(DRAWING_MS)


def differences(visitor: Visitor) -> None:
    visitor.open("differences", dataset="demo")
    visitor.sees("pass the test against chance")
    visitor.page.wait_for_timeout(DRAWING_MS)


def warning(visitor: Visitor) -> None:
    visitor.open("driver_warnings", dataset="demo", view="route")
    visitor.sees("The demo route is")
    visitor.page.wait_for_timeout(DRAWING_MS)
    phone = visitor.page.frame_locator("iframe")
    phone.get_by_role("button", name="Start").click()
    phone.get_by_text("Black spot ahead").first.wait_for()


# Each image's name, the steps that lead to it, and the window's height.
IMAGES = {"black-spots": (black_spots, 980), "differences": (differences, 768), "warning": (warning, 768)}


def main() -> None:
    with TemporaryDirectory() as workspace, Server(workspace) as server, sync_playwright() as playwright:
        browser = launch(playwright)
        for name, (steps, height) in IMAGES.items():
            target = FOLDER / f"{name}.png"
            with Visitor(browser, server.url, height=height) as visitor:
                steps(visitor)
                visitor.page.screenshot(path=target)
            print(f"{target}: {target.stat().st_size // 1024} KB")


if __name__ == "__main__":
    main()
