"""Text in any usual encoding, as UTF-8."""

import codecs
from collections.abc import Iterator

import chardet

from blackspot.errors import ChoiceError, FileError
from blackspot.ingest.reading.archives import File

ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "iso8859-7", "shift_jis_2004", "gb18030", "cp949"),
)
# With few accents to go on, French and Catalan are taken for cp1250 in one file and not in the next, which would split
# a district in two. So that encoding is used only when it is named.
_DETECTED = tuple(encoding for encoding in ENCODINGS if encoding != "cp1250")
_ASCII = bytes(range(128))
_STEP_BYTES = 4096
_EVIDENCE_BYTES = 1 << 20


def as_utf8(file: File, encoding: str | None) -> tuple[Iterator[bytes], str]:
    """The text in pieces, and the encoding that it had."""
    encoding = encoding or _detected(file)
    if encoding is None:
        raise FileError(
            f"{file.name} is binary, not text, and is in no format that can be read. Save it as CSV or xlsx."
        )
    return _trimmed(_recoded(file, encoding)), encoding


def _detected(file: File) -> str | None:
    """Only accents tell encodings apart, so the evidence starts at the first, however late that comes."""
    evidence = b""
    for piece in file.pieces(_EVIDENCE_BYTES):
        if evidence:
            evidence += piece
            break
        if not piece.isascii():
            steps = range(0, len(piece), _STEP_BYTES)
            evidence = piece[next(at for at in steps if not piece[at : at + _STEP_BYTES].isascii()) :]
    # The byte past max_bytes tells chardet that a character may have been cut in two.
    evidence = (evidence or next(file.pieces(_EVIDENCE_BYTES + 1), b""))[: _EVIDENCE_BYTES + 1]
    return chardet.detect(evidence, max_bytes=_EVIDENCE_BYTES, include_encodings=_DETECTED)["encoding"]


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
