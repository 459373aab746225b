from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from blackspot.cli.options import (
    Dates,
    GroupingName,
    Json,
    LevelName,
    Name,
    Seed,
    Where,
    WorkspaceFolder,
    Years,
    names_in,
    selected,
)
from blackspot.cli.output import note, print_json, print_table, say
from blackspot.errors import ChoiceError

Arcs = Annotated[list[str] | None, Option(metavar="PARENT,CHILD", help="An arc; repeat it for more.")]


def run(
    name: Name,
    variables: Annotated[str | None, Option(help="Fields, separated by commas.")] = None,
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
        list[str] | None, Option(help="A tier's fields; repeat it, the earliest first. none for no tiers.")
    ] = None,
    max_parents: Annotated[int, Option()] = 4,
    prior: Annotated[float, Option(help="The equivalent sample size, of the estimates and of BDeu.")] = 1,
    restarts: Annotated[int, Option()] = 2,
    bootstrap: Annotated[int, Option(min=0, max=1000, help="Resamples, for the strength of each arc.")] = 0,
    out: Annotated[Path | None, Option(help="Write the network to this XMLBIF file.")] = None,
    seed: Seed = 0,
    level: LevelName = "crash",
    years: Years = None,
    dates: Dates = None,
    where: Where = None,
    grouping: GroupingName = None,
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    """Learn a Bayesian network, and ask it a question."""
    from blackspot.network.learning import arc_strengths, learn, sample_of
    from blackspot.network.model import as_xmlbif
    from blackspot.network.questions import Question, answer
    from blackspot.network.settings import NetworkSettings, usual_variables
    from blackspot.store.export import about, replacing
    from blackspot.store.selecting import split_condition
    from blackspot.store.workspace import Workspace
    from blackspot.workflows.shifts import with_shifts

    if given and not query:
        raise ChoiceError("--given needs a question too. Add one, as in --query severity.")
    selection = with_shifts(Workspace.open(workspace), selected(workspace, name, years, dates, where, grouping, level))
    evidence: dict[str, tuple[str, ...]] = {}
    for field, value in (split_condition(term, selection) for term in given or ()):
        evidence[field] = (*evidence.get(field, ()), value)
    settings = NetworkSettings.checked(
        variables=names_in(variables) or [*usual_variables(selection), *(names_in(query) or ()), *evidence],
        required=[names_in(arc) for arc in require or ()],
        forbidden=[names_in(arc) for arc in forbid or ()],
        tiers=[names_in(names) for names in tier if names != "none"] if tier else None,
        most_parents=max_parents,
        prior=prior,
        restarts=restarts,
        seed=seed,
    )
    network = learn(sample_of(selection, settings), score if search == "hill-climb" else search)
    found = answer(network, Question.checked(ask=names_in(query), given=evidence)) if query else None
    strengths = arc_strengths(network, bootstrap) if bootstrap else {}
    note(*network.sample.notes, *([found.warning] if found and found.warning else []))
    if out:
        with replacing(out) as sink:
            sink.write(as_xmlbif(network))
    if as_json:
        rows = (
            [
                {"values": {field.name: value for field, value in zip(found.fields, row.values, strict=True)}}
                | {key: getattr(row, key) for key in ("probability", "baseline", "count", "interval")}
                for row in found.rows
            ]
            if found
            else []
        )
        return print_json(
            {
                "variables": network.sample.settings.variables,
                "arcs": network.named_arcs,
                "strengths": [strengths[arc] for arc in sorted(strengths)],
                "score": network.scores[score],
                "scores": network.scores,
                "answer": rows,
                "records": found.records if found else len(network.sample.table),
                "warning": found and found.warning,
                "selection": about(selection, method=network.method, **network.sample.settings.model_dump(mode="json")),
            }
        )
    for arc, (parent, child) in zip(sorted(network.arcs), network.named_arcs, strict=True):
        say(f"{parent} -> {child}" + (f" ({strengths[arc]:.0%})" if strengths else ""))
    say(f"{score.upper()} {network.scores[score]:,.1f}", *([found.sentence] if found else []))
    shown = (
        [[row.words, f"{row.probability:.1%}", f"{row.baseline:.1%}", row.count] for row in found.rows[:20]]
        if found
        else []
    )
    return print_table(["Answer", "Model", "With no evidence", "Records"], shown) if shown else None
