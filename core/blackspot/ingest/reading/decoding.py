"""Text in any usual encoding, as UTF-8."""

import codecs

import chardet

from blackspot.errors import ChoiceError, FileError

ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "iso8859-7", "shift_jis_2004", "gb18030", "cp949"),
)
# With few accents to go on, French and Catalan are taken for cp1250 in one file and not in the next, which would split
# a district in two. So that encoding is used only when it is named.
_DETECTED = tuple(encoding for encoding in ENCODINGS if encoding != "cp1250")
_STEP_BYTES = 4096
_EVIDENCE_BYTES = 1 << 20


def as_utf8(name: str, data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text, and the encoding that it had."""
    encoding = encoding or _detected(data)
    if encoding is None:
        raise FileError(f"{name} is binary, not text, and is in no format that can be read. Save it as CSV or xlsx.")
    try:
        return _recoded(data, encoding).removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a"), encoding
    except LookupError:
        raise ChoiceError(f"“{encoding}” is not an encoding. Try utf-8 or cp1252.") from None
    except UnicodeError:
        raise FileError(f"{name} is not valid {encoding} text. Name its encoding with --encoding.") from None


def _detected(data: bytes) -> str | None:
    """Only accents tell encodings apart, so the evidence starts at the first, however late that comes."""
    steps = range(0, 0 if data.isascii() else len(data), _STEP_BYTES)
    start = next((at for at in steps if not data[at : at + _STEP_BYTES].isascii()), 0)
    # The byte past max_bytes tells chardet that a character may have been cut in two.
    evidence = data[start : start + _EVIDENCE_BYTES + 1]
    return chardet.detect(evidence, max_bytes=_EVIDENCE_BYTES, include_encodings=_DETECTED)["encoding"]


def _recoded(data: bytes, encoding: str) -> bytes:
    """In pieces: as one string, a large file would take up to four times its size again."""
    b"    ".decode(encoding, "ignore")  # refuses codecs that are not for text, which iterdecode would run
    if data.isascii() and data[:_STEP_BYTES].decode(encoding, "replace").encode() == data[:_STEP_BYTES]:
        return data
    pieces = (data[at : at + _EVIDENCE_BYTES] for at in range(0, len(data), _EVIDENCE_BYTES))
    texts = codecs.iterdecode(pieces, encoding)
    if codecs.lookup(encoding).name != "utf-8":
        return b"".join(text.encode() for text in texts)
    for _ in texts:  # only to check it
        pass
    return data
