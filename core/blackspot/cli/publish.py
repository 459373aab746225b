"""The `publish` command, which writes the website of driver warnings."""

from pathlib import Path
from typing import Annotated

from typer import Option

from blackspot.cli.listing import ListOptions
from blackspot.cli.options import DatasetOptions, Json
from blackspot.cli.output import note, print_json, say
from blackspot.errors import ChoiceError

QR_CODE = "warnings-qr-code.png"


def run(
    dataset: DatasetOptions,
    listed: ListOptions,
    out: Annotated[Path, Option(help="The folder to write the site to.")],
    title: Annotated[str | None, Option(help="The name that drivers see. At first, the dataset's.")] = None,
    time_zone: Annotated[str | None, Option(help="An IANA name. At first, the zone where the crashes are.")] = None,
    weather: Annotated[str | None, Option(help="A service's address, or off. At first, Open-Meteo.")] = None,
    wording: Annotated[Path | None, Option(help="A .toml file that amends the templates.")] = None,
    experts_language: Annotated[str | None, Option(help="The language of experts' wording. At first, en.")] = None,
    address: Annotated[str | None, Option(help=f"Where the site will be hosted; writes {QR_CODE}.")] = None,
    reset: Annotated[bool, Option("--reset", help="Forget the saved settings.")] = False,
    as_json: Json = False,
) -> None:
    """Write the site that warns drivers on their phones.

    Settings are saved with the dataset, and shared with the Driver warnings page. The choice of crashes is not.
    """
    from dataclasses import asdict

    from blackspot.driver_warnings.backtest import backtest_of
    from blackspot.driver_warnings.publishing import judged_claims, publish, qr_code
    from blackspot.driver_warnings.saved import save_settings, saved_settings
    from blackspot.driver_warnings.settings import METHODS, Settings
    from blackspot.driver_warnings.wording import read_amendments
    from blackspot.store.export import about
    from blackspot.store.persistence.files import replacing

    of_the_list = listed.given()
    if of_the_list.get("method", METHODS[0]) not in METHODS:
        raise ChoiceError(f"Warnings need circles, or places that fit in one. Choose from {', '.join(METHODS)}.")
    given = of_the_list | {
        "title": title,
        "time_zone": time_zone,
        "weather": weather,
        "wording": wording and read_amendments(wording),
        "experts_language": experts_language,
        "address": address,
    }
    selection, opened = (
        listed.narrowed(dataset.selection()),
        dataset.open_workspace(),
    )
    earlier = Settings() if reset else saved_settings(opened, selection.version.dataset)
    settings = earlier.changed(**{key: value for key, value in given.items() if value is not None})
    code = qr_code(settings.address) if settings.address else None
    published = publish(opened, selection, settings, out)
    save_settings(opened, selection.version.dataset, settings)
    if code:
        with replacing(out / QR_CODE) as sink:
            sink.write(code)
    plan = published.plan
    trial = backtest_of(selection, plan.settings, judged_claims(opened, selection.version))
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
                "selection": about(selection, **settings.listing.recipe()),
            }
        )
    else:
        rules = f"{told:,} of {len(plan.accounts):,}" if plan.accounts else "none, so it warns by place and time alone"
        say(f"Wrote the site to {out}. Spots: {len(plan.pack.spots):,}. Approved rules in it: {rules}.")
        say(plan.settings.words, *([trial.words] if trial else []), "Copy the folder to any HTTPS host.")
