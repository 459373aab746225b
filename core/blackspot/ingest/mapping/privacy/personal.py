"""The check for personal data. A column is safe if its values are shared categories, measurements or street names."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from blackspot.disclosure import FEWEST
from blackspot.ingest.columns import Text
from blackspot.ingest.vocabulary import header_words, vocabulary
from blackspot.records.spelling import folded, words
from blackspot.shipped import shipped_toml

# For each of a column's distinct values, the crashes that have it. Counting takes time, so it is asked for last.
Crashes = Callable[[], NDArray[np.intp]]

BY_HEADER = "Its header says that it is about a person."
IDENTIFIES = "It holds dates, contact details, plates, postcodes, positions or identifying numbers."
SURNAMES = "Many of its values are common surnames."
NOT_SHARED = "Its values are not shared by many crashes, so they may be names or narrative."

# Fewer crashes than this say little about how a column's values are spread.
ENOUGH_CRASHES = 30
_MOST_LABELS, _MOST_LONG_CODES, _LABELS_SAMPLED = 50_000, 1000, 300
_MOST_IN_RARE_LABELS = 0.25
_SENTENCE_WORDS = 6
_CODE = r"^(?:-?\d{1,3}(?:[.,]0+)?|[A-Za-z]\d{0,2}|[A-Z]{2})$"
_IS_CODE = re.compile(_CODE).match
_NUMBER = r"^[-+]?\d*[.,]?\d+(?:[eE]-\d+)?(?: ?(?:%|°C?|k?m|cm|mm|ft|mi|kg|t|cc|km/h|mph|min))?$"
_OF_A_PERSON = "|".join(
    [
        r"\S+@\S+\.\w+",
        r"\+\d[\d ()-]{8,}|\(?\d{3,5}\)?[ -]\d{3}[ -]?\d{3,4}",  # telephones
        r"[A-Z]{2}\d\d ?[A-Z]{3}|\d{4}[ -]?[A-Z]{3}|[A-ZΑ-Ω]{3}[ -]?\d{3,4}|[A-Z]{2}[ -]?\d{3}[ -]?[A-Z]{2}",  # plates
        r"[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d|\d{4} ?[A-Z]{2}|\d{4,5}-\d{3,4}",  # postcodes
        r"(?:PC|PCSO|Sgt|Cst|Insp|Ofc|Officer|Mr|Mrs|Ms|Miss)\.? [A-Z\d].*",
        r"[A-Z][A-Za-z'’-]{2,}(?:, [A-Z]\.?| [A-Z]\.)(?: ?[A-Z]\.)*",  # a surname and initials
    ]
)
_DATE = r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](?:\d\d?|[^\W\d]{3,9})[-/. ]\d{2,4})(?:[ T].*)?"
# Endings that few other words have. Czech villages end in -ov, and English nouns in -son, so one alone shows nothing.
_LIKE_A_SURNAME = re.compile(
    r"(?i)(?:mc|o['’])[^\W\d]{3,}|[^\W\d]{2,}(?:sson|[dknrt]son|[lnrs]sen|inen|mann|[nrlup]ez|[sc]k[iy]|ska|czyk|i[ćč]|vic"
    r"|[oe]v[aá]|escu|enko|o[gğ]lu|poulos|akis|dze|shvili|yan|[ое]ва?|енко|ский|πουλος|άκης|ίδης)"
)
_NUMERIC_POSTCODE = r"^\d{4,6}(?:\.0)?$"
_HOUSE_NUMBER = r"^\d+[-\d]*\w?,? +\S+ +\S"


def objection(header: str, labels: pa.Array, crashes: Crashes) -> str:
    """Why a column with these distinct values may not be stored unasked; "" if it may."""
    if is_personal_header(header, labels):
        return BY_HEADER
    if _are_codes(labels):
        return ""
    if _share(labels, f"^(?:{_OF_A_PERSON}|{_DATE})$") > 0.5:
        return IDENTIFIES
    if _names_streets(header, labels, crashes):
        return ""
    if _are_surnames(labels):
        return SURNAMES
    if _share(labels, _NUMBER) > 0.5:
        return _objection_to_numbers(labels, crashes)
    return "" if len(labels) <= _MOST_LABELS and _is_a_category(header, labels, crashes()) else NOT_SHARED


def objection_to_labels(header: str, labels: pa.Array, crashes: Crashes, *, are_places: bool) -> str:
    """`objection` for a column that is read as a field of free labels, such as the cause. This test is more lenient."""
    if are_places:  # a crash's own address is where it happened
        return BY_HEADER if _names_people(header) and not _are_codes(labels) else ""
    if is_personal_header(header, labels):
        return BY_HEADER
    if _are_codes(labels) or _share(labels, _NUMBER) > 0.5:
        return ""
    if _share(labels, f"^(?:{_OF_A_PERSON})$") > 0.5:
        return IDENTIFIES
    if len(labels) < ENOUGH_CRASHES:
        return ""
    return NOT_SHARED if len(labels) > _MOST_LABELS or len(labels) > 0.7 * crashes().sum() else ""


def looks_personal(header: str, column: Text) -> bool:
    """Whether a column is plainly about a person, so that no field should be guessed from its values."""
    return is_personal_header(header, column.dictionary) or _share(column.dictionary, f"^(?:{_OF_A_PERSON})$") > 0.5


def is_personal_header(header: str, labels: pa.Array) -> bool:
    """Whether a header names a personal detail. “Officer attended” and “Number of injured” do not, by their values."""
    return bool(_phrases(header) & _words("personal")) or (_names_people(header) and not _are_codes(labels))


def is_shared(crashes: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Mark the labels that enough crashes share: five, or in a column of under 100 crashes as few as two."""
    return crashes >= np.clip(crashes.sum() // 20, 2, FEWEST)


def may_identify(text: str) -> bool:
    """Whether a rare value could be a name, a remark or a contact detail, and not a misspelt word, number or date."""
    return _length(text) >= 2 or bool(re.fullmatch(_OF_A_PERSON, text))


def is_a_sentence(text: str) -> bool:
    return _length(text) >= _SENTENCE_WORDS


def _length(text: str) -> int:
    """In words. Chinese and Japanese have no spaces, and about two characters to a word."""
    return len(re.findall(r"[\u3040-\u9fff]{1,2}|[^\W\d_\u3040-\u9fff]{2,}", text))


@cache
def _words(kind: str) -> frozenset[str]:
    own = shipped_toml("personal-words.toml").get(kind, ())
    return vocabulary().words.get(kind, frozenset()) | {*map(folded, own)}


@lru_cache(maxsize=4096)
def _phrases(header: str) -> frozenset[str]:
    tokens = [token.rstrip("0123456789") for token in header_words(header)]
    runs = [tokens[i : i + n] for n in (1, 2, 3) for i in range(len(tokens))]
    # The initials of an abbreviated header spell words by chance.
    return frozenset({"".join(run) for run in runs if any(len(token) > 1 for token in run)} | {folded(header)})


def _telling_words(header: str) -> set[str]:
    return {token for token in header_words(header) if not token.isdigit()} - _words("filler")


@lru_cache(maxsize=4096)
def _names_people(header: str) -> bool:
    tokens, key, names = _telling_words(header), folded(header), _words("name")
    if tokens & names and (tokens <= names or tokens & _words("person")):
        return True
    is_compound = any(key.removeprefix(n).removesuffix(n) in _words("person") for n in names if n in key)
    return is_compound or bool(_phrases(header) & _words("staff"))


def _sample(labels: pa.Array, most: int = _LABELS_SAMPLED) -> pa.Array:
    step = -(-len(labels) // most)
    return labels.take(np.arange(0, len(labels), step)) if step > 1 else labels


def _matches(labels: pa.Array, pattern: str) -> NDArray[np.bool_]:
    """Arrow compiles a pattern anew each time, which pays only for many values."""
    if len(labels) > _MOST_LONG_CODES:
        return pc.match_substring_regex(labels, pattern).to_numpy(zero_copy_only=False)
    search = re.compile(pattern).search
    return np.array([bool(search(text)) for text in labels.to_pylist()], dtype=bool)


def _share(labels: pa.Array, pattern: str) -> float:
    return float(_matches(_sample(labels), pattern).mean()) if len(labels) else 0


@cache
def _known_labels() -> frozenset[str]:
    return frozenset(label for labels in vocabulary().values.values() for label in labels)


def _are_codes(labels: pa.Array) -> bool:
    """Values too short to identify anyone, or that the vocabularies know, such as “yes” and “daylight”."""
    if len(labels) > _MOST_LONG_CODES:
        return False
    return all(_IS_CODE(text) or folded(text) in _known_labels() for text in labels.to_pylist())


def _objection_to_numbers(labels: pa.Array, crashes: Crashes) -> str:
    is_number = _matches(labels, _NUMBER)
    if not is_number.all() and not _are_codes(labels.filter(~is_number)):
        remarks = labels.filter(~is_number)
        if len(labels) > _MOST_LABELS or not _is_a_category("", remarks, crashes()[~is_number]):
            return NOT_SHARED
    if _is_a_measurement(_sample(labels.filter(is_number)).to_pylist(), len(labels), crashes):
        return ""
    if len(labels) >= FEWEST and _share(labels, _NUMERIC_POSTCODE) >= 0.9:
        return IDENTIFIES
    return "" if len(labels) <= _MOST_LONG_CODES and _is_a_category("", labels, crashes()) else IDENTIFIES


def _are_surnames(labels: pa.Array) -> bool:
    """An officer's name is shared by many crashes. Among a country's people, a few names and endings are usual."""
    texts = _sample(labels).to_pylist()
    if sum(folded(text) in _words("surname") for text in texts) >= max(2, len(texts) / 10):
        return True
    return sum(bool(_LIKE_A_SURNAME.fullmatch(text)) for text in texts) >= max(3, 0.4 * len(texts))


def _is_a_measurement(texts: list[str], distinct: int, crashes: Crashes) -> bool:
    """Identifying numbers are long, padded, all of one length or never repeated, and positions are very precise."""
    parts = [re.findall(r"^[-+]?(\d*)[.,]?(\d*)", text)[0] for text in texts]
    digits = np.array([len(whole) for whole, _ in parts])
    decimals = np.array([len(fraction.rstrip("0")) for _, fraction in parts])
    sizes = np.array([float(f"0{whole}.{fraction}") for whole, fraction in parts])
    low, middle, high = np.percentile(sizes, [25, 50, 75])
    if np.mean(digits > 6) > 0.1 or np.mean([len(whole) > 3 and whole[0] == "0" for whole, _ in parts]) > 0.1:
        return False
    if decimals.any():
        is_precise = np.median(decimals) >= 4 or np.median(digits) >= 5
        return not (is_precise and middle >= 1 and high - low < middle / 2)
    if np.bincount(digits).argmax() >= 4 and np.bincount(digits).max() >= 0.9 * len(texts):
        return bool(sizes.min() >= 1880 and sizes.max() <= 2100)  # years
    return distinct < ENOUGH_CRASHES or (distinct <= _MOST_LABELS and distinct < 0.95 * crashes().sum())


def _names_streets(header: str, labels: pa.Array, crashes: Crashes) -> bool:
    """Most streets have few crashes. Two of three signs must hold: the header says so, the values do, they recur."""
    phrases, streets = _phrases(header), _words("street")
    if phrases & (_words("person") | _words("home") | _words("narrative")):
        return False
    texts, is_named = _sample(labels, 100).to_pylist(), bool(phrases & streets)
    are_named = np.mean([not streets.isdisjoint(words(text)) for text in texts]) > 0.5
    if not (is_named or are_named) or _share(labels, _HOUSE_NUMBER) > 0.3 or _share(labels, r"\d[.,]\d{4}|\d{7}") > 0.3:
        return False
    if np.mean([*map(is_a_sentence, texts)]) > (0.4 if is_named else 0.05):
        return False
    return bool(is_named and are_named) or (len(labels) <= _MOST_LABELS and len(labels) <= 0.7 * crashes().sum())


def _is_a_category(header: str, labels: pa.Array, crashes: NDArray[np.intp]) -> bool:
    """A category has a few rare labels that are like its common ones. Free text goes on producing new ones."""
    shared = is_shared(crashes)
    rare = ~shared & ~_matches(labels, _CODE)
    if not rare.any():
        return True
    if crashes[rare].sum() > _MOST_IN_RARE_LABELS * crashes.sum() or np.sum(rare & (crashes == 1)) > 2 * shared.sum():
        return False
    strange = [text for text in labels.filter(rare).to_pylist() if folded(text) not in _known_labels()]
    if not (wordy := [text for text in strange if may_identify(text)]):
        return True
    tokens = _telling_words(header) - _words("crash")
    if shared.sum() < max(2, len(wordy) / 2) or (tokens and tokens <= _words("narrative") | _words("person")):
        return False
    longest = max(map(_length, labels.filter(shared).to_pylist()))
    return not any(_length(text) >= max(_SENTENCE_WORDS, 2 * longest) or "@" in text for text in wordy)
