"""The patrol plan as one printable page of HTML, which needs no network."""

from html import escape

from blackspot.store.export import about
from blackspot.workflows.patrol.plan import PatrolPlan

_STYLE = """
@page { size: A4; margin: 10mm }
body { font: 9pt/1.25 Arial, sans-serif; color: #1B1F24; max-width: 190mm; margin: 0 auto }
h1 { font-size: 16pt; margin: 0 0 3mm }
table { width: 100%; border-collapse: collapse; margin: 3mm 0; font-size: 8pt }
th, td { text-align: left; vertical-align: top; padding: 1mm 2mm 1mm 0; border-bottom: 0.5pt solid #D5D9DE }
th { border-bottom: 1pt solid #1B1F24 }
td:nth-child(2), td:last-child { width: 32%; overflow-wrap: anywhere }
small { color: #555 }
"""


def patrol_sheet(plan: PatrolPlan) -> str:
    manifest, title = plan.selection.version.manifest, escape(f"Patrol plan: {plan.selection.version.dataset}")
    made_from = "; ".join(
        f"{key} {value}" for key, value in about(plan.selection).items() if value and key != "synthetic"
    )
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style></head><body>
<h1>{title}{" (synthetic data)" if manifest.synthetic else ""}</h1>
<p><b>{escape(plan.finding)}</b></p>
{plan.table().to_html(index=False, border=0, justify="left")}
<p>{escape(plan.trial_words)}</p>
<p><small>Slots are ranked by {escape(plan.subject)} for each hour of patrol. Days are calendar days, so a night
after midnight belongs to the next. Made from {escape(made_from)}.</small></p>
</body></html>
"""
