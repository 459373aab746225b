"""The places that drivers are warned of: the listed black spots and those of claims, less any that experts refused."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from blackspot.disclosure import FEWEST, may_be_told
from blackspot.driver_warnings.conditions import UnusableClaimError
from blackspot.driver_warnings.settings import Settings
from blackspot.errors import MissingDataError
from blackspot.geo.distance import distance_m
from blackspot.records.fields import field_named
from blackspot.records.selection import Selection
from blackspot.review.claims import Claim, Place, Term, spot_claim
from blackspot.review.queue import is_the_same
from blackspot.rules.wording import briefly
from blackspot.spots.extents import Circle, Crashes, MapSquare, Outline, StreetPlace, Whereabouts
from blackspot.spots.screening.ranking import ranked_spots
from blackspot.store.queries.arrays import placing, require_places

_WIDEST_SHAPE_M = 150  # a phone knows only discs, and a wider one would be mostly other streets


@dataclass(frozen=True, eq=False)
class WarningSpot:
    """A place that drivers are warned of, and the selected crashes in it, ascending."""

    place: Place
    crashes: Crashes = field(repr=False)

    @property
    def at(self) -> tuple[float, float]:
        longitude, latitude = self.place.centre
        return round(longitude, 5), round(latitude, 5)

    @property
    def radius_m(self) -> int:
        return round(self.place.radius_m)

    @property
    def name(self) -> str:
        return self.place.name or "Near {1:.4f}, {0:.4f}".format(*self.at)

    def holding(self, crashes: Crashes) -> Crashes:
        """This spot's crashes that are among `crashes`, which are ascending."""
        return self.crashes[crashes.searchsorted(self.crashes) < crashes.searchsorted(self.crashes, "right")]


def check_place(place: Place | None) -> None:
    if place is None:
        return
    if place.longitude is None:
        raise UnusableClaimError("Its stretch of road has no position.")
    if isinstance(place.extent, MapSquare):
        raise UnusableClaimError("Its place is a whole map square, which is too vague for a warning.")
    if not isinstance(place.extent, StreetPlace | None) and place.radius_m > _WIDEST_SHAPE_M:
        raise UnusableClaimError(f"Its place is not a disc, and reaches over {_WIDEST_SHAPE_M} m from its middle.")


class WarningSpots:
    """The places to warn of: those `listed`, to which `site_at` adds those of claims. `notes` say what was left out."""

    def __init__(self, selection: Selection, settings: Settings, refused: Iterable[Claim]) -> None:
        require_places(selection)
        self.selection, self._where = selection, Whereabouts(selection)
        self._refused = [claim.place for claim in refused if claim.place and self._rules_out_its_place(claim)]
        counts = placing(selection)
        if counts.located == counts.coarse:
            raise MissingDataError(
                "None of the selected crashes has an exact position, and a rounded one or a map square is too vague "
                "for a warning. Select other crashes, or import exact coordinates."
            )
        found = ranked_spots(selection, settings.listing).spots
        large = [
            WarningSpot(Place.of(s, s.name), np.array(s.members, np.int32)) for s in found if may_be_told(s.crashes)
        ]
        self.listed = [site for site in large if not self._is_refused(site.place)]
        self._added: list[WarningSpot] = []
        if not self.listed:
            rejected = ", other than those that experts rejected," if large else ""
            raise MissingDataError(
                f"No black spot{rejected} has {FEWEST} of the selected crashes, and no warning may rest on fewer. "
                "Select more years, or a larger radius."
            )
        self._centres = np.array([site.at for site in self.listed]).T
        # To about a kilometre, since it is sent to the weather service.
        self.centre = (round(float(np.median(self._centres[0])), 2), round(float(np.median(self._centres[1])), 2))
        left_out = {
            f"Spots with fewer than {FEWEST} crashes": len(found) - len(large),
            "Spots that experts rejected or dispute": len(large) - len(self.listed),
            "Crashes known only to a map square": counts.coarse,
            "Crashes with no position": counts.crashes - counts.located,
        }
        self.notes = [f"{what}, left out: {count:,}." for what, count in left_out.items() if count]
        if selection.filter.place:
            self.notes.insert(0, f"Only crashes {selection.filter.place.words} are used.")
        if conditions := selection.filter.conditions:
            self.notes.insert(0, f"Only some crashes are used: {briefly(conditions)}.")

    def site_at(self, place: Place) -> WarningSpot:
        """The site that is this place by the register's own test, or else a new one."""
        if self._is_refused(place):
            raise UnusableClaimError("Experts rejected, or dispute, the black spot that it lies in.")
        near = np.flatnonzero(distance_m(*place.centre, *self._centres) <= place.radius_m)
        claim = spot_claim(Selection(self.selection.version), place)
        for site in [*(self.listed[position] for position in near), *self._added]:
            close = distance_m(*place.centre, *site.at) <= place.radius_m
            if close and is_the_same(claim, claim.changed(place=site.place)):
                return site
        extent = place.extent or (Outline(place.outline) if place.outline else Circle(*place.centre, place.radius_m))
        site = WarningSpot(place, extent.holds(self._where))
        if not may_be_told(len(site.crashes)):
            raise UnusableClaimError(f"Its place has fewer than {FEWEST} of the selected crashes.")
        self._added.append(site)
        return site

    def kept(self, with_rules: Collection[WarningSpot]) -> tuple[WarningSpot, ...]:
        return (*self.listed, *(site for site in self._added if site in with_rules))

    def around(self, sites: Sequence[WarningSpot]) -> Selection:
        return self.selection.among(self.crashes_of(sites))

    @staticmethod
    def crashes_of(sites: Sequence[WarningSpot]) -> Crashes:
        return np.unique(np.concatenate([site.crashes for site in sites]))

    def _rules_out_its_place(self, claim: Claim) -> bool:
        """To reject a spot that was found among cyclists' crashes is not to reject it among all crashes."""
        own = [Term.of(condition).meaning() for condition in self.selection.filter.conditions]
        is_general = all(field_named(t.column).role in ("place", "site") or t.meaning() in own for t in claim.within)
        return is_general and not (claim.place and isinstance(claim.place.extent, MapSquare))

    def _is_refused(self, place: Place) -> bool:
        return any(_coincide(place, other) for other in self._refused)


def _coincide(one: Place, other: Place) -> bool:
    """Junctions and sections share no crash, so to reject one says nothing of its neighbours."""
    if isinstance(one.extent, StreetPlace) and isinstance(other.extent, StreetPlace):
        return one.extent.is_the_same(other.extent)
    return bool(distance_m(*one.centre, *other.centre) <= max(one.radius_m, other.radius_m))
