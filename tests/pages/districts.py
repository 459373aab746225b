"""Fatal crashes in two districts, with every count known by hand."""

# Area, cause, type, time, crashes.
KINDS = [
    ("North", "speeding", "head_on", "20:00", 240),
    ("North", "speeding", "head_on", "08:00", 60),
    ("North", "drink", "rear_end", "20:00", 60),
    ("North", "drink", "rear_end", "08:00", 40),
    ("South", "speeding", "head_on", "20:00", 40),
    ("South", "speeding", "head_on", "08:00", 10),
    ("South", "drink", "rear_end", "20:00", 90),
    ("South", "drink", "rear_end", "08:00", 60),
]


def districts(north="North"):
    """600 crashes, 400 of them in the north. The type follows from the cause, and the shift depends on it alone."""
    return [
        {
            "date": "2020-01-06",
            "time": time,
            "area": north if area == "North" else area,
            "cause": cause,
            "collision_type": kind,
            "severity": "fatal",
        }
        for area, cause, kind, time, count in KINDS
        for _ in range(count)
    ]
