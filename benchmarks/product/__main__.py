"""Runs part of the benchmark: python -m benchmarks.product --help"""

import argparse
from pathlib import Path

from benchmarks.product.running import PARTS, SIZES, run


def _among(choices: tuple[str, ...], text: str) -> list[str]:
    if unknown := [word for word in text.split(",") if word not in choices]:
        raise argparse.ArgumentTypeError(f"there is no {unknown[0]}; choose from {', '.join(choices)}")
    return text.split(",")


def _folder_of_size(text: str) -> tuple[str, Path]:
    size, _, folder = text.partition("=")
    if not folder or not Path(folder).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not SIZE=FOLDER, with a folder that exists")
    return _among(SIZES, size)[0], Path(folder).resolve()


parser = argparse.ArgumentParser("python -m benchmarks.product")
parser.add_argument("data", nargs="?", type=Path, help="the folder that holds leeds/ and gb_2015/")
parser.add_argument("--sizes", type=lambda text: _among(SIZES, text), default=SIZES, help=",".join(SIZES))
parser.add_argument("--parts", type=lambda text: _among(PARTS, text), default=PARTS, help=",".join(PARTS))
parser.add_argument("--only", type=lambda text: text.split(","), default=(), help="pages' addresses, and commands")
by_size = {"type": _folder_of_size, "action": "append", "default": [], "metavar": "SIZE=FOLDER"}
parser.add_argument("--files", help="generated files to import, in place of new ones", **by_size)
parser.add_argument("--workspace", help="a workspace whose one dataset is copied, in place of an import", **by_size)
asked = parser.parse_args()
run(
    asked.data and asked.data.resolve(),
    sizes=asked.sizes,
    parts=asked.parts,
    only=asked.only,
    files=dict(asked.files),
    workspaces=dict(asked.workspace),
)
