"""What is known of the streets that leave each node."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from blackspot.store.queries.layers import Roads
from blackspot.streets import bulk, classes
from blackspot.streets.bulk import Flags, Floats, Points, Rows
from blackspot.streets.chains import Chains
from blackspot.streets.parts import NONE

_HEADING_M = 30  # an arm's direction is taken over this length


@dataclass(frozen=True, eq=False)
class Ends:
    """What is known of the street at each end of each chain. `flow` is 1 into the chain, -1 out, 0 both, or NaN."""

    link: Rows
    heading: Points
    ahead: Points
    flow: Floats
    name: Rows
    number: Rows
    rank: Rows
    slip: Flags


def ends_of(roads: Roads, chains: Chains) -> Ends:
    ends, pieces = np.arange(2 * len(chains)), chains.pieces
    link, ahead = pieces.link[chains.end_piece], chains.from_ends(ends, _HEADING_M)[1]
    heading = bulk.unit(bulk.offsets(chains.node_place[chains.end_node], ahead))
    flow = roads.one_way[link] * np.where(pieces.backwards[chains.end_piece] ^ (ends % 2 == 1), -1, 1)
    name, number = (np.where(text == "", NONE, pd.factorize(text)[0])[link] for text in (roads.names, roads.numbers))
    rank, slip = classes.ranks(roads.classes).astype(np.intp), classes.is_slip_road(roads.classes)
    return Ends(link, heading, ahead, flow, name, number, rank[link], slip[link])
