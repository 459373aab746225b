"""Text in any usual encoding, as UTF-8."""

import codecs
from collections.abc import Iterator

from blackspot.errors import ChoiceError, FileError
from blackspot.ingest.reading.archives import PIECE_BYTES, File

# Each is the widest of its family: cp932 holds Shift JIS, and gb18030 holds GBK.
LEGACY_ENCODINGS = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "iso8859-7": "Greek",
    "cp1254": "Turkish",
    "cp932": "Japanese",
    "gb18030": "simplified Chinese",
    "big5hkscs": "traditional Chinese",
    "cp949": "Korean",
}
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", *LEGACY_ENCODINGS)
# With few accents to go on, chardet takes Western European text for these in one file and not in the next, which would
# split a district in two. So they are used only when they are named.
ONLY_IF_NAMED = ("cp1250", "cp1257", "big5hkscs")
_DETECTED = ("ascii", *(encoding for encoding in ENCODINGS if encoding not in ONLY_IF_NAMED))
_ASCII = bytes(range(128))


def as_utf8(file: File, encoding: str | None) -> tuple[Iterator[bytes], str]:
    """The text in pieces, and the encoding that it had. A file may not fit in memory, so its first piece decides."""
    encoding = encoding or _detected(next(file.pieces(), b""))
    if encoding is None:
        raise FileError(
            f"{file.name} is binary, not text, and is in no format that can be read. Save it as CSV or xlsx."
        )
    return _trimmed(_recoded(file, encoding)), encoding


def _detected(opening: bytes) -> str | None:
    """Most files are plain ASCII, for which loading chardet would take a twentieth of a small import."""
    if opening.isascii() and b"\0" not in opening:
        return "utf-8"
    import chardet

    found = chardet.detect(opening, max_bytes=PIECE_BYTES, include_encodings=_DETECTED, compat_names=False)
    return "utf-8" if found["encoding"] == "ascii" else found["encoding"]


def _recoded(file: File, encoding: str) -> Iterator[bytes]:
    try:
        # This also refuses codecs that are not for text, which a decoder would run.
        keeps_ascii = _ASCII.decode(encoding, "ignore") == _ASCII.decode()
        decoder = codecs.getincrementaldecoder(encoding)()
        for piece in file.pieces():
            is_plain = keeps_ascii and piece.isascii() and not decoder.getstate()[0]
            yield piece if is_plain else decoder.decode(piece).encode()
        yield decoder.decode(b"", final=True).encode()
    except LookupError:
        raise ChoiceError(f"“{encoding}” is not an encoding. Try utf-8 or cp1252.") from None
    except UnicodeError:
        raise FileError(f"{file.name} is not valid {encoding} text. Name its encoding with --encoding.") from None


def _trimmed(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Without the marks that some programs put at the start and the end of a file."""
    pieces = filter(None, pieces)
    held = next(pieces, b"").removeprefix(codecs.BOM_UTF8)
    for piece in pieces:
        yield held
        held = piece
    yield held.removesuffix(b"\x1a")
