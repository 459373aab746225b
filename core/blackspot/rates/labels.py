"""What the headers, titles and cells of a statistical table say: a year, ages, a sex, a total or a unit."""

import re
from collections.abc import Iterable

import pyarrow as pa

from blackspot.ingest import columns
from blackspot.ingest.values.ages import ranges_in
from blackspot.ingest.vocabulary import word_list
from blackspot.rates.exposure import ALL_AGES, OLDEST, Ages, Kind
from blackspot.records.ranges import band_ends
from blackspot.records.spelling import folded, words

KM_A_MILE = 1.609344
_SCALES = {"": 1.0, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_MEASURES: dict[str, tuple[Kind, float]] = {
    "people": ("population", 1),
    "vehicle-km": ("travel", 1),
    "vehicle-miles": ("travel", KM_A_MILE),
}
# Each unit's kind of table, and the people or vehicle-km in one of it.
UNITS = {
    f"{scale}-{measure}".lstrip("-"): (kind, size * times)
    for measure, (kind, size) in _MEASURES.items()
    for scale, times in _SCALES.items()
    if kind == "travel" or times < 1e9
}
_YEAR = r"(?<!\d)(?:19[5-9]\d|20\d\d)(?!\d)"
_PEOPLE = (
    r"\bpop\b|popul|people|persons?\b|resident|inhabit|habitant|einwohner|bevolk|poblacion|inwoners|vaesto|all ages"
)
_TRAVEL = r"vehicle|traffic|travel|\bcars?\b|\bd?v[mk]t\b|\bvkm|\bveh\b|fahrleistung|lorries|buses|cycles|[hl]gvs?\b"
_NO_FIGURE = (
    r"proportion|percent|\bpct|share|\brate\b|ratio\b|densit|dichte|median|\bmean\b|average|length|\bsq\b|km2|hectare"
    r"|change|growth|\brank|quintile|decile|\bq$|\bper (?!year|annum|day)|households?|\bnotes?\b|margin"
)
_SCALE_WORDS = {
    "thousand": r"thousand|\b1? ?000s?\b|\b1[.,]000s?\b|tausend|\btsd\b|milliers|\bmiles de\b",
    "million": r"million|\bmio\b|\bmn\b|millones|\bmv[km]",
    "billion": r"billion|\bbn\b|milliard|\bmrd\b",
}
_SEXES = {
    **dict.fromkeys(["m", "male", "males", "men", "mannlich", "manner", "hommes", "hombres", "mannen"], "male"),
    **dict.fromkeys(["f", "w", "female", "females", "women", "weiblich", "frauen", "femmes", "mujeres"], "female"),
}


def plain(text: str) -> str:
    return " ".join(words(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[a-zA-Z]{3})(?=\d)|_|-", " ", text)))


def year_in(text: str) -> int | None:
    """The year, if the text names exactly one."""
    years = set(re.findall(_YEAR, text))
    return int(years.pop()) if len(years) == 1 else None


def is_total(text: str) -> bool:
    said = plain(text)
    return folded(text) in word_list("total") or bool(re.match(r"(all|total|both|persons|people|t)\b", said))


def sex_in(text: str) -> str:
    found = {_SEXES[word] for word in plain(text).split() if word in _SEXES}
    return found.pop() if len(found) == 1 else ""


def ages_in(texts: Iterable[str]) -> dict[str, Ages]:
    """The ages of those of a table's labels that give any, such as “0-15”, “age_65_plus”, “7” or “All ages”."""
    bare = {text: _age_words(text) for text in texts}
    column = columns.text_column(pa.array(bare.values(), pa.string()))
    ranges, found = dict(zip(column.dictionary.to_pylist(), ranges_in(column), strict=True)), {}
    for text, said in bare.items():
        if band := ranges.get(said):
            youngest, oldest = band_ends(band)
            found[text] = int(youngest), int(min(oldest, OLDEST))
        elif said.isdecimal() and int(said) <= OLDEST:
            found[text] = int(said), int(said)
        elif is_total(text) and not re.search(r"\d", said):
            found[text] = ALL_AGES
    return found


def _age_words(text: str) -> str:
    said = plain(re.sub(rf"{_YEAR}|\b1?[.,]?000s?\b|(?<![a-zA-Z])[YMFymf](?=\d)", " ", text))
    return " ".join(
        re.findall(r"\d+|[+<>]|\b(?:under|over|plus|less|more|older|unter|bis|mehr|alter|mas|moins)\b", said)
    )


def series_of(header: str) -> str:
    """What a column measures, whatever its year, ages and sex. It is empty for plain counts of people."""
    said = re.sub(r"\d+", " ", plain(header))
    filler = r"no|number|of|total|all|both|sexes|mid|in|est\w*|aged?s?|years?|to|and|or|under|over|older|plus|y|\W"
    filler += r"|thousands?|millions?|s|jahre?n?|bis|unter|und|mehr|insgesamt|ans"
    kept = (w for w in said.split() if not (re.fullmatch(filler, w) or re.search(_PEOPLE, w) or w in _SEXES))
    return " ".join(kept)


def is_no_figure(header: str) -> bool:
    """Whether a column of numbers is plainly something else, such as a share or a length of road."""
    return "%" in header or bool(re.search(_NO_FIGURE, plain(header)))


def kind_in(text: str) -> Kind | None:
    said = plain(text)
    return "travel" if re.search(_TRAVEL, said) else "population" if re.search(_PEOPLE, said) else None


def units_in(text: str, kind: Kind | None) -> list[str]:
    """The units that a text leaves possible. With no word of scale, figures are taken to be whole."""
    said = re.sub(r"(nearest|per) (hundred|thousand|million|[\d,. ]*000)", "", plain(text))
    scales = [scale for scale, pattern in _SCALE_WORDS.items() if re.search(pattern, said)] or [""]
    lengths = {"vehicle-km": r"\b\w?v?km\b|kilomet|vkt", "vehicle-miles": r"\bmiles?\b|vmt|\bmvm"}
    stated = ["people"] if kind == "population" else [name for name, own in lengths.items() if re.search(own, said)]
    if not stated:
        return [unit for unit, (own, _) in UNITS.items() if kind in (None, own)]
    return [unit for measure in stated for scale in scales if (unit := f"{scale}-{measure}".lstrip("-")) in UNITS]


def is_daily(text: str) -> bool:
    return bool(re.search(r"daily|(per|a) day|\bdv[mk]t", plain(text)))
