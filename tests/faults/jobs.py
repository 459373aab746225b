"""The jobs that change a workspace or write from it, and what can be seen of them. `n` is new each time."""

import json
import re
from datetime import date

from PIL import Image

from blackspot.driver_warnings import publishing
from blackspot.driver_warnings.settings import Settings
from blackspot.ingest import incremental
from blackspot.ingest.importer import Options, import_files
from blackspot.ingest.mapping.profile import Profile, Table
from blackspot.ingest.reading.archives import File
from blackspot.ingest.revise import correct, correctable
from blackspot.layers.adding import add_layers
from blackspot.rates.exposure import ALL_AGES, ANY_YEAR, Exposure, save_table, saved_tables
from blackspot.records.selection import Selection
from blackspot.review.queue import entries, send
from blackspot.sites.kept import add_note, keep_plans, keep_site, kept_sites
from blackspot.sites.notes import site_notes
from blackspot.sites.site import Forecast, Part, Plan
from blackspot.spots.extents import Circle
from blackspot.store import audit
from blackspot.store.counts import total
from blackspot.store.persistence import backup, datasets
from blackspot.store.queries.listing import first_records
from blackspot.store.workspace import Workspace
from blackspot.targets.target import Target, save_target, saved_targets
from blackspot.workflows.demo.dataset import open_dataset
from blackspot.workflows.pruning import plan_pruning, prune
from tests.layers.drawn import box, geojson
from tests.review.cases import give, rule

_HEADER = ("crash_id", "date", "longitude", "latitude", "severity", "weather", "road_name")
_PROFILE = Profile(tables=(Table(rows="crash", columns={name: name for name in _HEADER}),), axes="as-given")


def load(workspace, name, numbers, *, append=False):
    rows = [f"c{i},2020-06-01,-1.55,53.8,{'slight' if i % 3 else 'serious'},rain,Road 0" for i in numbers]
    file = File("rows.csv", "\n".join([",".join(_HEADER), *rows]).encode())
    return import_files(workspace, [file], name, Options(profile=_PROFILE, append=append))


def founded(folder):
    """30 crashes at one place, with a layer and a claim in review, and a second dataset."""
    workspace = Workspace.open(folder)
    selection = Selection(load(workspace, "town", range(30)))
    load(workspace, "spare", range(2))
    send(workspace, selection.version, [rule(selection)])
    _layer(workspace, None, 0)
    return workspace


def seen(workspace):
    selection = Selection(open_dataset(workspace, "town"))
    records = {row["crash_id"]: row for row in first_records(selection, 1000, [*_HEADER, "area"]).to_pylist()}
    spare = workspace.latest("spare")
    return {
        "import": spare and total(Selection(spare)),
        "append": sorted(records.keys() - {f"c{i}" for i in range(30)}),
        "correction": records["c0"]["road_name"],
        "verdict": [verdict.reviewer for verdict in entries(workspace, "town")[0].history],
        "site": [site.name for site in kept_sites(workspace, "town")],
        "layer": {row["area"] for row in records.values()},
        "changes logged": sum(
            event.action not in ("publish", "backup", "restore") for event in audit.events(workspace)
        ),
    }


def litter(workspace):
    """Anything but the catalogue, empty locks, and the versions that the catalogue names."""
    named = {version.folder for name in workspace.datasets() for version in workspace.history(name)}
    left = {*workspace.root.glob("versions/*"), *workspace.root.glob("scratch/*")} - named
    return [path for path in left if path.suffix != ".lock" or path.stat().st_size]


def edition(site):
    """Of a site that is whole."""
    page = (site / "index.html").read_text(encoding="utf-8")
    assert page.rstrip().endswith("</html>")
    for icon in json.loads((site / "warnings.webmanifest").read_text())["icons"]:
        with Image.open(site / icon["src"]) as image:
            image.load()
    assert "index.html" in (site / "warnings-worker.js").read_text(encoding="utf-8")
    [number] = set(re.findall(r"Edition (\d+)", page))
    return int(number)


def after(before, job, n):
    """What must be seen once the job is done."""
    changes = {
        "import": {"import": n + 2},
        "deletion": {"import": None},
        "append": {"append": sorted([*before["append"], f"c{100 + n}"])},
        "correction": {"correction": f"Road {n}"},
        "verdict": {"verdict": [*before["verdict"], f"Reviewer {n}"]},
        "site": {"site": [*before["site"], f"Site {n}"]},
        "layer": {"layer": {f"Ward {n}"}},
    }
    return before | changes[job] | {"changes logged": before["changes logged"] + 1} if job in changes else before


def _correction(workspace, _, n):
    version = workspace.version("town")
    correct(workspace, version, correctable(workspace, version, ["c0"])[0], {"road_name": f"Road {n}"}, "Misread")


def _site(workspace, _, n):
    place = {"longitude": -1.55, "latitude": 53.8 + n / 500, "radius_m": 50}
    keep_site(workspace, "town", f"Site {n}", [Part.checked(**place, extent=Circle(**place))])


def _layer(workspace, _, n):
    add_layers(workspace, "town", [geojson(box(-500, -500, 500, 500, name=f"Ward {n}"), name="wards.geojson")])


def _publish(workspace, outside, n):
    settings = Settings(title=f"Edition {n}", time_zone="Europe/London", weather="off")
    publishing.publish(workspace, Selection(open_dataset(workspace, "town")), settings, outside / "site")


# Each takes the workspace, a folder outside it, and n.
JOBS = {
    "import": lambda workspace, _, n: load(workspace, "spare", range(n + 2)),
    "append": lambda workspace, _, n: load(workspace, "town", [100 + n], append=True),
    "correction": _correction,
    "verdict": lambda workspace, _, n: give(workspace, Selection(workspace.version("town")), f"Reviewer {n}", "accept"),
    "site": _site,
    "layer": _layer,
    "publish": _publish,
    "backup": lambda workspace, outside, _: backup.back_up(workspace, outside / "backup.zip"),
    "restore": lambda _, outside, n: backup.restore(outside / "backup.zip", outside / f"restored {n}"),
    "deletion": lambda workspace, *_: datasets.delete(workspace, "spare"),
}


def saved(workspace):
    """What MORE_JOBS change. Every version is counted, so each must be readable."""
    sites = kept_sites(workspace, "town")
    return {
        "versions": {version.number: total(Selection(version)) for version in workspace.history("town")},
        "plans": [(site.name, site.status, site.plans) for site in sites],
        "notes": [note.text for site in sites for note in site_notes(workspace, "town", site)],
        "targets": saved_targets(workspace, "town"),
        "rates": saved_tables(workspace, "town"),
    }


def _large_append(workspace, _, n):
    """As for a large dataset, which writes only the new crashes, and then joins the layers."""
    incremental.FEWEST_CRASHES = 0
    load(workspace, "town", [200 + n], append=True)
    assert not open_dataset(workspace, "town").table("crash").exists()


def _adoption(workspace, _, n):
    places = [{"longitude": -1.55, "latitude": latitude, "radius_m": 50} for latitude in (53.802, 53.81, 53.82)]
    terms = {"programme": f"Plan {n}", "adopted": date(2021, 1, 1), "measures": ["Signals"], "cost": 1000}
    terms |= {"currency": "GBP", "cost_is_example": True, "period": (date(2020, 1, 1), date(2020, 12, 31))}
    terms |= {"crashes": Forecast(expected=2, saved=1, low=0.5, high=1.5)}
    plans = [Plan.checked(parts=[Part.checked(**place, extent=Circle(**place))], **terms) for place in places]
    keep_plans(workspace, "town", [(f"Scheme {number}", plan) for number, plan in enumerate(plans)])


def _rates(workspace, _, n):
    figures = ((0, ANY_YEAR, *ALL_AGES, 1000 * n),)
    save_table(workspace, "town", Exposure(kind="population", source="made", areas=(("", "Ward 0"),), figures=figures))


MORE_JOBS = {
    "large append": _large_append,
    "pruning": lambda workspace, *_: prune(workspace, plan_pruning(workspace, "town", 2)),
    "adoption": _adoption,
    "note": lambda workspace, _, n: add_note(workspace, "town", kept_sites(workspace, "town")[0], f"Note {n}"),
    "target": lambda workspace, _, n: save_target(
        workspace, "town", Target(name=f"T{n}", baseline=(2020, 2020), by=2030)
    ),
    "rates": _rates,
    "migration": lambda _, outside, n: Workspace.open(outside / f"old {n}"),
}
