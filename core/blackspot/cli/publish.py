from pathlib import Path
from typing import Annotated

from typer import Option

from blackspot.cli.options import Dates, GroupingName, Json, Name, Radius, Top, Where, WorkspaceFolder, Years, selected
from blackspot.cli.output import note, print_json, say

QR_CODE = "warnings-qr-code.png"


def run(
    name: Name,
    out: Annotated[Path, Option(help="The folder to write the site to.")],
    top: Top = 100,
    radius: Radius = 50,
    title: Annotated[str, Option(help="The name that drivers see. Default: the dataset's.")] = "",
    time_zone: Annotated[str, Option(help="An IANA name. Default: the zone where the crashes are.")] = "",
    weather: Annotated[str | None, Option(help="A service's address, or off. Default: Open-Meteo.")] = None,
    wording: Annotated[Path | None, Option(help="A .toml file that amends the templates.")] = None,
    experts_language: Annotated[str, Option(help="The language that experts wrote their wording in.")] = "en",
    address: Annotated[str | None, Option(help=f"Where the site will be hosted; writes {QR_CODE}.")] = None,
    years: Years = None,
    dates: Dates = None,
    where: Where = None,
    grouping: GroupingName = None,
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    """Write the site that warns drivers on their phones."""
    from dataclasses import asdict

    from blackspot.alerts.settings import OPEN_METEO, Settings
    from blackspot.alerts.wording import read_amendments
    from blackspot.store.export import about, replacing
    from blackspot.store.workspace import Workspace
    from blackspot.workflows.warnings.publishing import judged_claims, publish, qr_code
    from blackspot.workflows.warnings.trial import trial_of

    settings = Settings.checked(
        top=top,
        radius_m=radius,
        title=title,
        time_zone=time_zone,
        weather=weather or OPEN_METEO,
        wording=read_amendments(wording) if wording else "",
        experts_language=experts_language,
    )
    code = qr_code(address) if address else None
    selection, opened = selected(workspace, name, years, dates, where, grouping), Workspace.open(workspace)
    published = publish(opened, selection, settings, out)
    if code:
        with replacing(out / QR_CODE) as sink:
            sink.write(code)
    plan = published.plan
    trial = trial_of(selection, plan.settings, judged_claims(opened, selection.version))
    told = sum(account.spots > 0 for account in plan.accounts)
    note(*plan.notes, *(f"{a.judged.claim.title}: {a.remark}" for a in plan.accounts if a.remark))
    if as_json:
        print_json(
            {
                "folder": str(out),
                "files": [*published.files, *([QR_CODE] if code else [])],
                "bytes": sum(map(len, published.files.values())),
                "made": published.made.isoformat(),
                "time_zone": plan.pack.time_zone,
                "spots": len(plan.pack.spots),
                "rules": told,
                "claims": [
                    {"title": a.judged.claim.title, "spots": a.spots, "remark": a.remark} for a in plan.accounts
                ],
                "notes": plan.notes,
                "trial": trial and asdict(trial),
                "selection": about(selection, top=top, radius_m=radius),
            }
        )
    else:
        rules = f"{told:,} of {len(plan.accounts):,}" if plan.accounts else "none, so it warns by place and time alone"
        say(f"Wrote the site to {out}. Spots: {len(plan.pack.spots):,}. Approved rules in it: {rules}.")
        say(*([trial.words] if trial else []), "Copy the folder to any HTTPS host.")
