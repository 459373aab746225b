"""Turning timestamps in UTC, or with an offset from it, into the dates and times that clocks at the crashes showed."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from blackspot.ingest.mapping.readers.clock import DAY, Clock
from blackspot.ingest.mapping.readers.reader import FieldReader
from blackspot.ingest.mapping.readers.time_evidence import TimeEvidence
from blackspot.ingest.values.times import NO_OFFSET

Days = NDArray[np.datetime64]
NO_DAY = np.datetime64("NaT", "D")


def without_midnights(
    reader: FieldReader, evidence: TimeEvidence, days: Days, stamps: Clock, *, has_other_times: bool
) -> tuple[Days, Clock | None]:
    """Drop the times of timestamps that are only dates. East of Greenwich, a local midnight in UTC is a day behind."""
    if _are_ends_of_days(stamps):
        to_add = _minutes_to_add(evidence, days, stamps)
        if np.isfinite(to_add).any():  # two hours back, the day is the same in summer and in winter
            days, _ = _moved(days, stamps, np.where(np.isnan(to_add), np.nanmedian(to_add), to_add) - 120)
        elif stamps.marked.any():
            return days, stamps
        reader.tell("date", "Each date is written as the last minute of its day, which is not the crash's time.")
        return days, None
    if not _may_be_bare_dates(stamps, has_other_times):
        return days, stamps
    if not (shifted := stamps.minutes > 0).any():
        return days, None
    ahead = _minutes_to_add(evidence, days, replace(stamps, offset=np.where(stamps.marked, stamps.offset, np.int16(0))))
    is_midnight = np.abs((stamps.minutes + ahead + DAY // 2) % DAY - DAY // 2) <= 60
    is_noon = (stamps.minutes[shifted] == DAY // 2).all()
    if 2 * is_midnight.sum() >= max(1, np.isfinite(ahead).sum()):
        step = np.round((stamps.minutes + np.where(np.isnan(ahead), np.nanmedian(ahead), ahead)) / DAY)
    elif is_noon or not stamps.marked.any():
        return days, None
    elif np.isnan(ahead).all() and not stamps.offset[stamps.marked].any():
        step = (stamps.minutes > DAY // 2).astype(float)
    else:
        return days, stamps
    reader.tell("date", "The dates are local midnights written in UTC, and were read as the local day.")
    return days + np.where(shifted, step, 0).astype("timedelta64[D]"), None


def _are_ends_of_days(stamps: Clock) -> bool:
    """Some databases save a date as 23:59, which in UTC is one time in summer and another in winter."""
    used = np.flatnonzero(np.bincount(stamps.minutes[stamps.known]))
    return bool(stamps.known.sum() > 5 and len(used) <= 3 and (used % 60 == 59).all())


def _may_be_bare_dates(stamps: Clock, has_other_times: bool) -> bool:
    """A date saved as a timestamp has up to three times: midnight, and midnight shifted in summer and in winter."""
    counts = np.bincount(stamps.minutes[stamps.known], minlength=DAY)
    used = np.flatnonzero(counts)
    if len(used) > 3 or (used % (15 if has_other_times else 60)).any():
        return False
    return bool(has_other_times or counts.sum() > 5 or not used.any())


def in_local_time(reader: FieldReader, evidence: TimeEvidence, days: Days, clock: Clock) -> tuple[Days, Clock]:
    """Convert times that are marked with a zone to local time. With no local zone, they and their days are unknown."""
    marked = clock.marked
    if not marked.any():
        return days, clock
    as_written = replace(clock, offset=np.full_like(clock.offset, NO_OFFSET))
    to_add = _minutes_to_add(evidence, days, clock)
    is_utc = not clock.offset[marked].any()
    lost = marked & np.isnan(to_add) & is_utc  # any other offset is that of the publisher's own clocks
    local_days, local = _moved(days, as_written, to_add)
    if np.nan_to_num(to_add).any():
        mark = "as UTC" if is_utc else "with an offset from UTC"
        if evidence.light_against(days, clock.minutes).beats(evidence.light_against(local_days, local.minutes)):
            sentence = f"The times are marked {mark}, but recorded light shows them to be local. They were not changed."
            reader.tell("time", sentence)
            return days, as_written
        reader.tell("time", f"The times are marked {mark}, and became the local time of {_zones_in_words(evidence)}.")
    if lost.any():
        sentence = (
            f"{lost.sum():,} times are in UTC, with no date and place to give their time zone, so their local time "
            "and day were left unknown. Name the zone with --time-zone, or on the Import page."
        )
        reader.tell("time", sentence, is_doubt=True)
        if not np.isnat(days[lost]).all():
            reader.tell("date", "Only the year and month were kept of UTC times in no known zone.", is_doubt=True)
    return np.where(lost, NO_DAY, local_days), local.without(lost)


def checked_against_light(reader: FieldReader, evidence: TimeEvidence, days: Days, clock: Clock) -> tuple[Days, Clock]:
    """Drop hours that the recorded light widely contradicts, unless it shows them to be unmarked UTC."""
    agreement = evidence.light_against(days, clock.minutes)
    if not agreement.is_wholesale:
        if agreement.is_close:
            reader.tell("time", "The hours agree with the recorded light.")
        return days, clock
    to_add = _minutes_to_add(evidence, days, replace(clock, offset=np.zeros_like(clock.offset)))
    local_days, local = _moved(days, clock, to_add)
    if evidence.light_against(local_days, local.minutes).is_close:
        zones = _zones_in_words(evidence)
        reader.tell("time", f"Recorded light shows the times to be in UTC. They became the local time of {zones}.")
        return local_days, local.without(np.isnan(to_add))
    sentence = (
        f"Recorded light contradicts {agreement.contradicts.sum() / agreement.tells.sum():.0%} of the hours, so the "
        "times were left unknown. If it is the light or the places that are wrong, mend or leave out those columns."
    )
    reader.tell("time", sentence, is_doubt=True)
    return days, clock.without(clock.known)


def _minutes_to_add(evidence: TimeEvidence, days: Days, clock: Clock) -> NDArray[np.float64]:
    """What makes each marked time local; NaN for the others, and where the date or the zone is not known."""
    utc = np.where(clock.marked, days, NO_DAY) + (clock.minutes - clock.offset).astype("timedelta64[m]")
    return evidence.zones.minutes_ahead(utc) - clock.offset


def _moved(days: Days, clock: Clock, to_add: NDArray[np.float64]) -> tuple[Days, Clock]:
    step, minutes = np.divmod(clock.minutes + np.nan_to_num(to_add).astype(np.int16), np.int16(DAY))
    moved = replace(clock, minutes=minutes).without(~clock.known)
    return days + (step * clock.known).astype("timedelta64[D]"), moved


def _zones_in_words(evidence: TimeEvidence) -> str:
    names = sorted(evidence.zones.names)
    return " and ".join(names) if len(names) <= 3 else f"each crash's own zone, of {len(names)}"
