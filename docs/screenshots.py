"""Makes docs/images/black-spots.png from the demo. Run from the top of a checkout: python -m docs.screenshots"""

from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from tests.browser.driving import Server, Visitor, launch

TARGET = Path(__file__).parent / "images" / "black-spots.png"


def main() -> None:
    with (
        TemporaryDirectory() as workspace,
        Server(workspace) as server,
        sync_playwright() as playwright,
        Visitor(launch(playwright), server.url, height=980) as visitor,
    ):
        visitor.open("black_spots", dataset="demo")
        visitor.sees("Its crashes")
        visitor.page.wait_for_timeout(4000)  # nothing on the page tells when WebGL has drawn
        visitor.page.screenshot(path=TARGET)
    print(f"{TARGET}: {TARGET.stat().st_size // 1024} KB")


if __name__ == "__main__":
    main()
