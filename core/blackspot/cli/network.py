"""The `network` command, which learns and queries a Bayesian network."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from blackspot.cli.options import DatasetOptions, Json, LevelName, Seed, Variables, names_in
from blackspot.cli.output import note, print_json, print_table, say
from blackspot.errors import ChoiceError

if TYPE_CHECKING:
    from blackspot.network.questions import Answer

MOST_ROWS_SHOWN = 20
Arcs = Annotated[list[str] | None, Option(metavar="PARENT,CHILD", help="An arc; repeat it for more.")]


def run(
    dataset: DatasetOptions,
    variables: Variables = None,
    search: Annotated[Literal["hill-climb", "chow-liu"], Option()] = "hill-climb",
    score: Annotated[
        Literal["bic", "k2", "bdeu"], Option(help="What hill climbing raises, and what is reported.")
    ] = "bic",
    query: Annotated[str | None, Option(help="The variables to ask about, separated by commas.")] = None,
    given: Annotated[
        list[str] | None, Option(metavar="FIELD=VALUE", help="Evidence; values of one field are alternatives.")
    ] = None,
    require: Arcs = None,
    forbid: Arcs = None,
    tier: Annotated[
        list[str] | None, Option(help="A tier's fields; repeat it, the earliest first. Or usual, or none.")
    ] = None,
    max_parents: Annotated[int, Option()] = 4,
    prior: Annotated[float, Option(help="The equivalent sample size, of the estimates and of BDeu.")] = 1,
    restarts: Annotated[int, Option(help="Further climbs, each from a disturbance of the best so far.")] = 4,
    bootstrap: Annotated[int, Option(min=0, max=1000, help="Resamples, for the strength of each arc.")] = 0,
    out: Annotated[Path | None, Option(help="Write the network to this XMLBIF file.")] = None,
    seed: Seed = 0,
    level: LevelName = "crash",
    as_json: Json = False,
) -> None:
    """Learn a Bayesian network, and ask it a question."""
    from blackspot.network.learning import arc_strengths, learn, sample_of
    from blackspot.network.questions import Question, answer
    from blackspot.network.readout import answer_rows
    from blackspot.network.settings import SCORE_NAMES, NetworkSettings, usual_variables
    from blackspot.patrol.shifts import with_shifts
    from blackspot.store.export import about, exporting
    from blackspot.store.selecting import split_condition

    if given and not query:
        raise ChoiceError("--given needs a question too. Add one, as in --query severity.")
    if odd := [arc for arc in (*(require or ()), *(forbid or ())) if len(names_in(arc) or ()) != 2]:
        raise ChoiceError(f"“{odd[0]}” is not an arc. Write PARENT,CHILD, as in weather,surface.")
    selection = with_shifts(dataset.open_workspace(), dataset.selection(level))
    evidence: dict[str, tuple[str, ...]] = {}
    for field, value in (split_condition(term, selection) for term in given or ()):
        evidence[field] = (*evidence.get(field, ()), value)
    # Held to tiers, a tree is no longer Chow and Liu's own, which is what one who names it expects.
    classic = search == "chow-liu" and not tier
    tier = tier or ["none" if classic else "usual"]
    settings = NetworkSettings.checked(
        variables=names_in(variables) or [*usual_variables(selection), *(names_in(query) or ()), *evidence],
        required=[names_in(arc) for arc in require or ()],
        forbidden=[names_in(arc) for arc in forbid or ()],
        tiers=None if tier == ["usual"] else [names_in(names) for names in tier if names != "none"],
        most_parents=max_parents,
        prior=prior,
        restarts=restarts,
        seed=seed,
    )
    network = learn(sample_of(selection, settings), score if search == "hill-climb" else search)
    found = answer(network, Question.checked(ask=names_in(query), given=evidence)) if query else None
    strengths = arc_strengths(network, bootstrap) if bootstrap else {}
    note(*network.sample.notes, *([found.warning] if found and found.warning else []))
    if classic and (network.arcs - network.sample.knowledge.required) & network.sample.knowledge.against_usual_tiers:
        note("Some of this tree's arrows run against the usual tiers. Add --tier usual to hold it to them.")
    if out:
        from blackspot.network.export import as_xmlbif

        with exporting(selection.version, out, "network") as sink:
            sink.write(as_xmlbif(network))
    if as_json:
        return print_json(
            {
                "variables": network.sample.settings.variables,
                "arcs": network.named_arcs,
                "strengths": [strengths[arc] for arc in sorted(strengths)],
                "score": network.scores[score],
                "scores": network.scores,
                "answer": answer_rows(found) if found else [],
                "sentence": found and found.sentence,
                "records": found.records if found else len(network.sample.table),
                "warning": found and (found.warning or found.disagreement),
                "shrinkage": found and found.strength,
                "selection": about(selection, method=network.method, **network.sample.settings.model_dump(mode="json")),
            }
        )
    for arc, (parent, child) in zip(sorted(network.arcs), network.named_arcs, strict=True):
        say(f"{parent} -> {child}" + (f" ({strengths[arc]:.0%})" if strengths else ""))
    say(f"{SCORE_NAMES[score]} {network.scores[score]:,.1f}")
    return _show(found) if found else None


def _show(found: "Answer") -> None:
    from blackspot.network.readout import count_sentence, network_sentence

    say(*filter(None, [found.sentence, count_sentence(found), network_sentence(found)]))
    rows = found.rows[:MOST_ROWS_SHOWN]
    print_table(
        ["Answer", "Estimate", "Network alone", "With no evidence", "Records"],
        [
            [row.words, *(f"{share:.1%}" for share in (row.estimate, row.probability, row.overall)), row.count]
            for row in rows
        ],
    )
    if len(found.rows) > len(rows):
        say(f"These are the likeliest {len(rows)} of {len(found.rows):,} answers. --json gives them all.")
