"""The hazards along a route, as a printable page of HTML."""

from html import escape

from blackspot.workflows.warnings.preview import Drive

_STYLE = """
@page { size: A4; margin: 12mm }
body { font: 11pt/1.3 Arial, sans-serif; color: #1B1F24; max-width: 186mm; margin: 0 auto }
h1 { font-size: 17pt; margin: 0 0 3mm; overflow-wrap: anywhere }
table { width: 100%; border-collapse: collapse; margin: 3mm 0 }
tr { break-inside: avoid }
th, td { text-align: left; vertical-align: top; padding: 1.5mm 3mm 1.5mm 0; border-bottom: 0.5pt solid #D5D9DE }
th { border-bottom: 1pt solid #1B1F24 }
small { color: #555 }
"""


def route_sheet(drive: Drive, circumstances: str) -> str:
    """It may be handed to a driver, so it has no counts. `circumstances` say whom and when it is for."""
    pack, table = drive.plan.pack, drive.table()
    title = escape(f"Hazards along the route: {pack.title}")
    marks = [*(["Synthetic data."] if pack.synthetic else []), *(["DRAFT: not approved."] if pack.has_drafts else [])]
    shown = (
        table.drop(columns="Why").rename(columns={"The phone says": "Warning"}).replace({"Warning": {"Nothing": ""}})
    )
    listed = shown.to_html(index=False, border=0, justify="left") if len(table) else "<p>It passes no black spot.</p>"
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style></head><body>
<h1>{title}</h1>
<p><b>{" ".join(marks)}</b> {escape(drive.route.name)}, {drive.route.length_km:.1f} km. {escape(circumstances)}</p>
{listed}
<p><small>Risk is that of a black spot at this day and time, against the other black spots. Crashes happen elsewhere
too: no warning does not mean that a road is safe. Read this before you set off.</small></p>
</body></html>
"""
