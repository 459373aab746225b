"""A network in pgmpy, which estimates its probabilities and writes the file. Importing this takes over a second."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree

import pandas as pd
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.parameter_estimator import DiscreteBayesianEstimator
from pgmpy.readwrite import XMLBIFWriter

from blackspot.network.learning import Network


def node(column: int) -> str:
    return f"v{column:02}"


def model_of(network: Network) -> DiscreteBayesianNetwork:
    """The network as a pgmpy model. Its nodes are v00, v01, …, since pgmpy's estimator and writer need text."""
    sample, model = network.sample, DiscreteBayesianNetwork()
    _, rows, counts = sample.distinct
    states = {node(column): list(range(len(labels))) for column, labels in enumerate(rows.states)}
    model.add_nodes_from(states)  # those with no arc too
    model.add_edges_from((node(parent), node(child)) for parent, child in sorted(network.arcs))
    data = pd.DataFrame(
        {name: pd.Categorical.from_codes(rows.codes[:, i], codes) for i, (name, codes) in enumerate(states.items())}
    )
    estimator = DiscreteBayesianEstimator(states, "BDeu", sample.settings.prior)
    model.add_cpds(*estimator.fit(model, data, sample_weight=counts).parameters_)
    return model


def as_xmlbif(network: Network) -> bytes:
    """The network as XMLBIF. pgmpy's writer turns each unusual character of a label into _, and so can make two states
    one. It is given the plain codes, and the true names and labels are put in afterwards."""
    table, root = network.sample.table, XMLBIFWriter(model_of(network)).xml
    for variable in root.iter("VARIABLE"):
        states = _fit_for_xml(table.states[int(variable.findtext("NAME")[1:])])
        for outcome, state in zip(variable.iter("OUTCOME"), states, strict=True):
            outcome.text = state
    names = {node(column): name for column, name in enumerate(_fit_for_xml([field.name for field in table.fields]))}
    for element in root.iter():
        if element.tag in ("NAME", "FOR", "GIVEN"):
            element.text = names.get(element.text, "Blackspot")
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)


def _fit_for_xml(labels: Sequence[str]) -> list[str]:
    """XML cannot hold control characters, so they are spelt out."""
    return [re.sub(r"[\x00-\x1f\ufffe\uffff]", lambda found: f"\\x{ord(found[0]):02x}", label) for label in labels]
