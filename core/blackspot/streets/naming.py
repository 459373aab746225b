"""Names for junctions and sections that a local would recognise, each unique within the network."""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from blackspot.arrays import ragged
from blackspot.store.queries.layers import Landmarks, Roads
from blackspot.streets import bulk, classes
from blackspot.streets.bulk import Flags, Points, Rows, Texts
from blackspot.streets.chains import Chains
from blackspot.streets.ends import Ends
from blackspot.streets.junctions import Layout
from blackspot.streets.parts import NONE, Edges
from blackspot.streets.sections import Cuts

_NEAR_STREET_M, _NEAR_PLACE_M, _ANY_NAME_M = 500, 3000, 20_000
_WINDS = np.array(["north", "east", "south", "west"], dtype=object)
_UNNAMED = np.array(["motorway", "main road", "main road", "secondary road", "minor road", "road"], dtype=object)


class Namer:
    """A street is a name, or a number that has no name. Streets are numbered alphabetically, and NONE reads as ""."""

    def __init__(self, roads: Roads, landmarks: Landmarks | None, cuts: Cuts) -> None:
        self.roads, self.landmarks, self.cuts = roads, landmarks, cuts
        names, numbers = roads.names, roads.numbers.copy()
        numbers[numbers != ""] = [number.replace(";", ", ") for number in numbers[numbers != ""]]
        plain = np.where(names == "", numbers, names)
        codes, streets = pd.factorize(plain, sort=True)
        self.street, self.streets = np.where(plain == "", NONE, codes), np.append(streets, "").astype(object)
        # The street that is a link's bare number, which cannot say where on that road a place is.
        self.alias = np.append(pd.Index(streets, dtype=object).get_indexer(numbers), NONE)
        both = (numbers != "") & (numbers != plain)
        self.label, self.number = plain.copy(), np.where(numbers == "", NONE, pd.factorize(numbers)[0])
        self.label[both] = names[both] + " (" + numbers[both] + ")"
        self.slip, self.rank = classes.is_slip_road(roads.classes), classes.ranks(roads.classes)
        self.kind = np.where(self.slip, "slip road", _UNNAMED[self.rank])
        # Lower is more important: by class, then a road before its slip roads, then one with a name and a number.
        self.order = self.rank.astype(np.intp) * 8 + self.slip * 4 + (numbers == "") * 2 + (names == "")

    def junctions(self, chains: Chains, ends: Ends, layout: Layout) -> tuple[Texts, Texts, Rows]:
        """Each junction's name, its streets, and a link of the most important."""
        count, leaving = len(layout.centre), np.flatnonzero(layout.end_arm != NONE)
        within = np.flatnonzero(layout.chain_junction[chains.pieces.chain] != NONE)
        link = np.append(ends.link[leaving], chains.pieces.link[within])
        of = np.append(layout.arm_junction[layout.end_arm[leaving]], layout.chain_junction[chains.pieces.chain[within]])
        is_arm = np.arange(len(link)) < len(leaving)
        # Of roads of one class, that which runs through the junction comes before that which ends at it.
        same = np.unique(of * len(self.streets) + self.street[link] + 1, return_inverse=True)[1]
        once = ~pd.Index(layout.end_arm[leaving] * len(link) + same[is_arm]).duplicated()
        arms = np.bincount(same[is_arm][once], minlength=len(link))[same]
        order = -bulk.greatest(same, -self.order[link], len(link), -self.order.max(initial=0))[same]
        main = link[bulk.best_rows(of, count, ~is_arm, self.order[link], -arms, self.street[link])]
        bare = (self.roads.names[link] == "") | (self.roads.names[link] == self.roads.numbers[link])
        ring = (self.roads.roundabout[link] == 1) & ~bare & (arms == 0)
        # A ring's name is its own unless most of what bears that name is ordinary road.
        inward_m = chains.pieces.length_m * np.where(layout.chain_junction[chains.pieces.chain] == NONE, -1, 1)
        ring &= np.bincount(self.street[chains.pieces.link] + 1, inward_m)[self.street[link] + 1] > 0
        own = np.append(self.street[link[ring]], NONE)[bulk.best_rows(of[ring], count, self.street[link[ring]])]

        named_arm = (self.street[link] != NONE) & ~ring
        # A bare number adds nothing to a named road that bears it.
        numbered = of * (len(self.roads) + 1) + self.number[link]
        repeated = bare & np.isin(numbered, numbered[~bare & (self.number[link] != NONE)])
        rows = np.flatnonzero(named_arm & ~repeated)
        at, by = of[rows], link[rows]
        keys = (arms[rows] == 0, order[rows] // 2, -arms[rows], self.street[by], self.order[by])
        # A road that crosses says more than the other name of the chief road.
        chief = by[bulk.best_rows(at, count, *keys)[at]]
        renamed = (self.number[by] == self.number[chief]) & (self.number[by] != NONE)
        roads, self.top = self._listed(at, by, count, renamed & (self.street[by] != self.street[chief]), *keys)
        for row in np.flatnonzero(own != NONE).tolist():
            if any(street.startswith(self.streets[own[row]]) for street in roads[row]):
                own[row] = NONE  # such as "Ring Road", on Ring Road North
        self.own_name = self.streets[own]
        first, second, third = np.append(self.label, "")[self.top].T

        unnamed = np.flatnonzero(~named_arm & is_arm | is_arm & self.slip[link])
        side = np.append(self.kind[link[unnamed]], "")[bulk.best_rows(of[unnamed], count, self.order[link[unnamed]])]
        side = np.where((side == "") | (side == "slip road"), side, "unnamed " + side)
        second = np.where(second == "", side, second)
        is_round = layout.form == "roundabout"
        names = first + _with(" / ", second) + np.where(is_round, " roundabout", np.where(second, "", " junction"))
        nameless = np.flatnonzero((first == "") & (own == NONE))
        names[nameless] = np.where(is_round[nameless], "Roundabout", "Junction").astype(object)
        streets = self._streets_of(self.top)
        names[nameless] += self._whereabouts(layout.centre[nameless], streets[nameless])
        names = np.where(own == NONE, names, self.own_name)
        for row in np.flatnonzero(own != NONE).tolist():
            roads[row] = (*roads[row], self.own_name[row])
        qualifiers = (
            lambda rows: _with(" / ", np.where((own == NONE) & ~is_round, third, "")[rows]),
            lambda rows: _with(", ", self._neighbourhood(layout.centre[rows])),
            lambda rows: _with(", near ", self._street_near(layout.centre[rows], streets[rows])),
        )
        return _unique(names, layout.centre, qualifiers, "junction"), roads, main

    def sections(self, chains: Chains, layout: Layout, edges: Edges) -> tuple[Texts, Texts]:
        """Each section's name and its streets. The junctions must have been named."""
        cuts, count = self.cuts, len(self.cuts.ids)
        own = np.flatnonzero((edges.section != NONE) & (self.street[edges.link] != NONE))
        of, link = edges.section[own], edges.link[own]
        same = np.unique(of * len(self.streets) + self.street[link], return_inverse=True)[1]
        metres = np.bincount(same, edges.length_m[own])[same].round(1)
        roads, top = self._listed(of, link, count, -metres, self.street[link])
        streets = self._streets_of(top)
        label, kind = np.append(self.label, "")[top[:, 0]], self.kind[cuts.link]
        label = np.where(label == "", "Unnamed " + kind, label + np.where(self.slip[cuts.link], " slip road", ""))
        label[label == "Unnamed slip road"] = "Slip road"

        # A part of a longer run is named by the ends of the run.
        run = layout.node_junction[chains.end_node].reshape(-1, 2)[cuts.chain]
        is_part = cuts.parts > 1
        junctions = np.where(is_part[:, None], run, np.column_stack([cuts.start_junction, cuts.stop_junction]))
        start, stop = (self._crossing(junction, top[:, 0]) for junction in junctions.T)
        dead_end = cuts.dead_end | (chains.degree[chains.end_node] == 1).reshape(-1, 2).any(axis=1)[cuts.chain]
        either, between = np.where(start == "", stop, start), (start != "") & (stop != "") & (start != stop)
        # A main road, or a one-way street, that seems to end has only left the layer.
        to_end = (either != "") & dead_end & (self.rank[cuts.link] == classes.LOCAL) & (cuts.travel == 0)
        named_end = np.append(layout.centre, 0)[np.where(start == "", junctions[:, 1], junctions[:, 0])]
        side = _wind(bulk.offsets(named_end, cuts.middle))
        names = label + np.where(start == stop, _with(", off ", either), ", " + side + " of " + either)
        # A street that ends on both sides of the one that it crosses is told apart by the side.
        ending = pd.DataFrame(
            {"label": label, "junction": np.where(start == "", junctions[:, 1], junctions[:, 0]), "side": side}
        )[to_end]
        to_end[to_end] = ending.groupby(["label", "junction"], sort=False)["side"].transform("nunique") == 1
        names[to_end] = label[to_end] + ", from " + either[to_end] + " to its end"
        names[between] = label[between] + ", between " + start[between] + " and " + stop[between]
        lost = np.flatnonzero(either == "")
        names[lost] += self._whereabouts(cuts.middle[lost], streets[lost], needed=streets[lost, 0] == NONE)
        part = np.where(start == "", cuts.parts - cuts.part, cuts.part + 1)
        counted = np.flatnonzero(is_part & (either != ""))
        names[counted] += [f" (part {n} of {m})" for n, m in zip(part[counted], cuts.parts[counted], strict=True)]
        qualifiers = (
            lambda rows: np.where(cuts.travel[rows] == 0, "", ", " + _wind(cuts.travel[rows]) + "bound"),
            lambda rows: _with(", ", self._neighbourhood(cuts.middle[rows])),
        )
        return _unique(names, cuts.middle, qualifiers, "section"), roads

    def _streets_of(self, top: Rows) -> Rows:
        return np.column_stack([np.append(self.street, NONE)[top], self.alias[top[:, 0]]])

    def _listed(self, of: Rows, link: Rows, count: int, *keys: np.ndarray) -> tuple[Texts, Rows]:
        """Each place's distinct streets in order of the keys, and a link of each of the first three, or NONE."""
        order = np.lexsort((self.order[link], *keys[::-1], of))
        order = order[~pd.Index((of * len(self.streets) + self.street[link])[order]).duplicated()]
        of, link = of[order], link[order]
        bounds = of.searchsorted(np.arange(count + 1))
        texts = tuple(self.streets[self.street[link]])
        listed = np.fromiter((texts[low:high] for low, high in pairwise(bounds.tolist())), object, count)
        nth, top = np.arange(len(of)) - bounds[of], np.full((count, 3), NONE)
        top[of[nth < 3], nth[nth < 3]] = link[nth < 3]
        return listed, top

    def _crossing(self, junction: Rows, link: Rows) -> Texts:
        """What a link's street meets at each junction: a roundabout with its own name, or the chief other road."""
        met = np.vstack([self.top, [NONE] * 3])[junction]
        street, number = np.append(self.street, NONE), np.append(self.number, NONE)
        other = (street[met] != street[link, None]) & (street[met] != self.alias[link, None]) & (met != NONE)
        worth = other * (2 - ((number[met] == number[link, None]) & (number[met] != NONE)))
        best = np.where(other.any(axis=1), met[np.arange(len(met)), worth.argmax(axis=1)], NONE)
        own = np.append(self.own_name, "")[junction]
        return np.where(own == "", self.streets[street[best]], own)

    def _whereabouts(self, places: Points, but: Rows, needed: Flags | bool = True) -> Texts:
        """The nearest name of any kind. A place that has no name of its own gets coordinates as a last resort."""
        near = self._street_near(places, but)
        searches: tuple[Callable[[Rows], Texts], ...] = (
            lambda rows: self._neighbourhood(places[rows]),
            lambda rows: self._street_near(places[rows], but[rows], _ANY_NAME_M),
            lambda rows: self._neighbourhood(places[rows], _ANY_NAME_M),
        )
        for search in searches:
            near[near == ""] = search(np.flatnonzero(near == ""))
        lost = (near == "") & needed
        near[lost] = [f"{place.imag:.4f}, {place.real:.4f}" for place in places[lost]]
        return _with(" near ", near)

    def _street_near(self, places: Points, but: Rows, within_m: float = _NEAR_STREET_M) -> Texts:
        tree, streets = self._named_sections
        found = streets[tree.query(bulk.in_space(places), k=12, distance_upper_bound=within_m)[1]]
        other = (found != NONE) & (found[:, :, None] != but[:, None, :]).all(axis=2)
        return self.streets[np.where(other.any(axis=1), found[np.arange(len(found)), other.argmax(axis=1)], NONE)]

    def _neighbourhood(self, places: Points, within_m: float = _NEAR_PLACE_M) -> Texts:
        tree, names = self._neighbourhoods
        return names[tree.query(bulk.in_space(places), distance_upper_bound=within_m)[1]]

    @cached_property
    def _named_sections(self) -> tuple[KDTree, Rows]:
        street = self.street[self.cuts.link]
        return KDTree(bulk.in_space(self.cuts.middle[street != NONE])), np.append(street[street != NONE], NONE)

    @cached_property
    def _neighbourhoods(self) -> tuple[KDTree, Texts]:
        marks = self.landmarks or Landmarks(*np.empty((3, 0), object))
        rows = ((marks.kinds == "neighbourhood") | (marks.kinds == "place")) & (marks.names != "")
        places = bulk.as_places(shapely.get_coordinates(shapely.centroid(marks.shapes[rows])))
        return KDTree(bulk.in_space(places)), np.append(marks.names[rows], "")


def _with(prefix: str, texts: Texts) -> Texts:
    found = texts.astype(object)
    found[found != ""] = prefix + found[found != ""]
    return found


def _wind(directions: Points) -> Texts:
    return _WINDS[np.rint(bulk.bearings(directions) / 90).astype(int) % 4]


def _unique(names: Texts, places: Points, qualifiers: tuple[Callable[[Rows], Texts], ...], noun: str) -> Texts:
    """Add each qualifier to the names that it helps to tell apart, and to the rest their order on the ground."""
    rows = np.arange(len(names))
    for qualifier in qualifiers:
        rows = rows[pd.Index(names[rows], dtype=object).duplicated(keep=False)]
        group, added = pd.factorize(names[rows])[0], qualifier(rows)
        code = pd.factorize(added)[0]
        helps = bulk.any_of(group[code != bulk.greatest(group, code, len(rows))[group]], len(rows))[group]
        helps &= np.array(
            [text.removeprefix(",") not in name for text, name in zip(added, names[rows], strict=True)], bool
        )
        names[rows[helps]] += added[helps]
    while len(rows := np.flatnonzero(pd.Index(names, dtype=object).duplicated(keep=False))):
        group = pd.factorize(names[rows])[0]
        counts = np.bincount(group)
        away = bulk.offsets((bulk.sums(group, places[rows], len(counts)) / counts)[group], places[rows])
        eastwards = (np.bincount(group, away.real**2 - away.imag**2).round(1) > 0)[group]
        order = np.lexsort((np.where(eastwards, away.real, -away.imag).round(1), group))
        sides = np.where(eastwards[order, None], ["west", "east"], ["north", "south"]).tolist()
        names[rows[order]] += [
            f" ({side[nth]}ern {noun})" if count == 2 else f" ({noun} {nth + 1} of {count} from the {side[0]})"
            for side, nth, count in zip(sides, ragged(counts)[1].tolist(), counts[group[order]], strict=True)
        ]
    return names
