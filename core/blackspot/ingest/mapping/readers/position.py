"""The position of each row of a sheet, and what the checklist says about it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from blackspot.geo.regions import AT_SEA, country_of, zone_shares
from blackspot.ingest import columns
from blackspot.ingest.columns import Text
from blackspot.ingest.mapping.readers.reader import FieldReader
from blackspot.ingest.reading.features import GEOMETRY
from blackspot.ingest.values import places
from blackspot.ingest.values.categories import Meanings, without_missing
from blackspot.ingest.values.places import Floats, Hemisphere
from blackspot.ingest.vocabulary import header_words
from blackspot.records.meanings import Check

# Words in the header of a coordinate that say which side of the world its degrees lie on.
_WEST = {"w", "west", "oeste", "ouest", "ovest", "oest", "occidental", "westlich", "westliche", "westerlengte"}
_SOUTH = {"s", "south", "sur", "sul", "sud", "sudlich", "sudliche", "zuiderbreedte", "selatan"}
_OTHER_SIDES = {"e", "east", "este", "est", "leste", "n", "north", "norte", "nord"}
_LEAST_SHARE_NAMED = 0.05
_ROWS_SAMPLED = 500


class Pair(NamedTuple):
    """Two coordinates, and the `headers` that they come from; a map file's geometry has none."""

    xs: Text
    ys: Text
    headers: tuple[str, ...]
    in_degrees: bool

    @property
    def title(self) -> str:
        return " and ".join(f"“{header}”" for header in self.headers) or "the geometry"


def read_position(reader: FieldReader) -> dict[str, pa.Array]:
    """Read each row's position from the first usable of: the map file's geometry, degrees, one column, a grid."""
    longitude, latitude, precision_m = (np.full(len(reader.sheet), np.nan) for _ in range(3))
    profile, checks = reader.profile, reader.findings.checks
    unreadable, doubted, may_lack_sign = [], [], False
    for pair in coordinate_pairs(reader):
        if not (np.isnan(longitude) & columns.filled(pair.xs) & columns.filled(pair.ys)).any():
            continue
        crs = (None if pair.headers else reader.sheet.crs) or profile.crs
        sides = profile.hemisphere or _stated_hemisphere(pair.headers) or ("as-given" if profile.synthetic else None)
        read = places.read_places(
            pair.xs, pair.ys, in_degrees=pair.in_degrees, crs=crs, axes=profile.axes, hemisphere=sides
        )
        taken = np.isnan(longitude) & ~np.isnan(read.longitude)
        if read.doubt:
            doubted.append((pair, read))
        elif taken.any():
            checks += [Check("place", f"The coordinates in {pair.title} {note}.") for note in read.notes]
            may_lack_sign |= pair.in_degrees and bool(pair.headers) and sides is None
            np.copyto(longitude, read.longitude, where=taken)
            np.copyto(latitude, read.latitude, where=taken)
            np.copyto(precision_m, np.nan if read.precision_m is None else read.precision_m, where=taken)
        if read.unreadable.any():
            unreadable.append((columns.joined([pair.xs, pair.ys]), read.unreadable))
        if not np.isnan(longitude).any():
            break
    unlocated = np.isnan(longitude)
    for cells, rows in unreadable:
        reader.report("longitude", cells, rows & unlocated)
    for pair, read in doubted:
        # Columns that could not be used are no loss where others locate the same rows.
        is_loss = bool(np.mean(unlocated[columns.filled(pair.xs)]) > 0.5)
        if is_loss or not read.needs_crs:
            checks.append(Check("place", f"The coordinates in {pair.title} {read.doubt}.", is_loss, pair.headers))
    found = {"longitude": longitude, "latitude": latitude}
    if not unlocated.all() and not profile.synthetic:
        sample = np.flatnonzero(~unlocated)[:: 1 + (~unlocated).sum() // _ROWS_SAMPLED]
        checks.append(Check("place", _region_sentence(longitude[sample], latitude[sample], may_lack_sign)))
    if not np.isnan(precision_m).all():
        checks.append(Check("place", _rounding_sentence(precision_m[~unlocated])))
        found["location_precision_m"] = precision_m
    return {name: pa.array(values, from_pandas=True) for name, values in found.items()}


def coordinate_pairs(reader: FieldReader) -> Iterator[Pair]:
    if all(header in reader.sheet.columns for header in GEOMETRY):
        yield Pair(reader.sheet.columns[GEOMETRY[0]], reader.sheet.columns[GEOMETRY[1]], (), reader.sheet.crs is None)
    for names in (("longitude", "latitude"), ("position",), ("easting", "northing")):
        found = [without_missing(column, Meanings()) for name in names if (column := reader.raw(name)) is not None]
        if len(found) == len(names):
            headers = tuple(reader.alternatives[name][0][0] for name in names)
            xs, ys = found if len(found) == 2 else places.split_position(found[0], headers[0])
            yield Pair(xs, ys, headers, names[0] != "easting")


def _stated_hemisphere(headers: tuple[str, ...]) -> Hemisphere | None:
    """From headers such as “Longitude (W)” and “Latitud Sur”. One that names both sides, as “(E/W)”, says nothing."""
    if len(headers) != 2:
        return None
    of_x, of_y = (set(header_words(header)) for header in headers)
    # O is west beside a Romance “longitud”, and east in German and Dutch.
    says_west = bool(of_x & _WEST) or ("o" in of_x and any(word.startswith("longitud") for word in of_x))
    is_west, is_south = says_west and not of_x & _OTHER_SIDES, bool(of_y & _SOUTH) and not of_y & _OTHER_SIDES
    return "south-west" if is_west and is_south else "west" if is_west else "south" if is_south else None


def _region_sentence(longitude: Floats, latitude: Floats, may_lack_sign: bool) -> str:
    shares = zone_shares(longitude, latitude)
    if shares.pop(AT_SEA, 0) > 0.5:
        return "The places lie at sea. Check the coordinate system (--crs) and the order of the axes (--axes)."
    zones = [zone for rank, zone in enumerate(shares) if not rank or shares[zone] >= _LEAST_SHARE_NAMED]
    countries = ", ".join(dict.fromkeys(country_of(zone) or zone for zone in zones))
    sentence = f"The places lie in {countries}, in the time zone{'s' * (len(zones) > 1)} {', '.join(zones)}."
    if may_lack_sign and (latitude > 0).all() and (longitude > 0).all():
        others = places.other_hemispheres(longitude, latitude)
        if choices := "; ".join(f"--hemisphere {sides} puts them in {name}" for sides, name in others.items()):
            sentence += f" If their degrees have lost a minus sign, {choices}."
    return sentence


def _rounding_sentence(precision_m: Floats) -> str:
    rounded = precision_m[~np.isnan(precision_m)]
    which = "The coordinates" if len(rounded) == len(precision_m) else f"In {len(rounded):,} rows the coordinates"
    within = float(f"{np.median(rounded):.2g}")
    return (
        f"{which} are rounded, so a crash may be up to {within:,.0f} m from its place. Each is counted in the square "
        "that it was rounded to, and makes no finer black spot and no warning."
    )
