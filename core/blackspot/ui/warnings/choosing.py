"""The driver, the moment and the site's settings."""

from datetime import date, datetime, time
from zoneinfo import ZoneInfo

import streamlit as st

from blackspot.alerts.matching import Situation
from blackspot.alerts.settings import NO_WEATHER, OPEN_METEO, Settings
from blackspot.alerts.wording import TEMPLATES, Wording, amendments_in
from blackspot.records.fields import FIELDS
from blackspot.records.version import Version
from blackspot.spots.find import MOST_SPOTS, RADIUS_LIMITS_M
from blackspot.ui.cache import cached
from blackspot.ui.downloads import download_file
from blackspot.workflows.local_time import time_zone
from blackspot.workflows.warnings.publishing import with_zone

_NOT_KNOWN = "Not known"


def site_settings(version: Version) -> Settings:
    own, usual = f"warnings:{version.dataset}", Settings()
    with st.popover("Settings", icon=":material/tune:", type="tertiary"):
        left, right = st.columns(2)
        top = left.number_input("Number of spots", 1, MOST_SPOTS, usual.top)
        least_m, most_m = map(int, RADIUS_LIMITS_M)
        radius_m = right.number_input("Radius in metres", least_m, most_m, int(usual.radius_m), step=10)
        title = left.text_input("Name that drivers see", key=f"{own}:title", placeholder=version.dataset, max_chars=60)
        zone = right.text_input("Time zone", key=f"{own}:zone", placeholder=time_zone(version))
        weather = st.text_input(
            f"Weather service, or {NO_WEATHER}",
            OPEN_METEO,
            help="Open-Meteo is free for non-commercial use only. A firm needs its paid address, or its own server.",
        )
        upload = st.file_uploader("Your own wording", type="toml", max_upload_size=1)
        download_file("Templates to edit", TEMPLATES.read_bytes, "wording", "toml", details={}, records=False)
        place = st.container()
    wording = amendments_in(upload.name, upload.getvalue()) if upload else ""
    names = language_names(wording)
    experts = place.selectbox("Language that experts wrote in", names, format_func=names.__getitem__)
    chosen = Settings.checked(
        top=top,
        radius_m=radius_m,
        title=title.strip(),
        time_zone=zone.strip(),
        weather=weather.strip() or NO_WEATHER,
        wording=wording,
        experts_language=experts,
    )
    return with_zone(chosen, version)


def language_names(wording: str) -> dict[str, str]:
    return {code: texts["page"]["language"] for code, texts in cached(Wording.amended, wording).languages.items()}


def situation(settings: Settings) -> tuple[Situation, str, str]:
    """With the driver's language, and the whole choice in words."""
    zone, words = ZoneInfo(settings.time_zone), cached(Wording.amended, "").languages["en"]["page"]
    weathers = {key.removeprefix("weather_"): text for key, text in words.items() if key.startswith("weather_")}
    offers = {
        "age": ("Age", dict(FIELDS["age_band"].values), "18_to_35"),
        "sex": ("Sex", dict(FIELDS["sex"].values), "male"),
        "visitor": ("Visitor", {"yes": "Yes", "no": "No"}, "yes"),
        "weather": ("Weather", weathers, "fine"),
    }
    columns = st.columns([1.1, 1, 0.9, 1.3, 1.1, 0.8, 1])
    answers, said = {}, []
    for column, (name, (label, options, usual)) in zip(columns, offers.items(), strict=False):
        shown = options | {"": _NOT_KNOWN}
        answer = column.selectbox(label, shown, list(shown).index(usual), shown.__getitem__, key=f"warnings:{name}")
        answers[name] = answer or None
        said.append(f"{label}: {shown[answer].lower()}.")
    limits = (date(2000, 1, 1), date(2099, 12, 31))
    day = columns[4].date_input("Day", datetime.now(zone).date(), *limits, key="warnings:day", format="YYYY-MM-DD")
    clock = columns[5].time_input("Time", time(17, 30), key="warnings:time", step=1800)
    names = language_names(settings.wording)
    language = columns[6].selectbox("Language", names, format_func=names.__getitem__, key="warnings:language")
    instant = datetime.combine(day, clock, zone)
    return Situation(instant, **answers), language, " ".join([f"{instant:%A %Y-%m-%d, %H:%M}.", *said])
