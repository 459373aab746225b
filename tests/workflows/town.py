"""A synthetic town whose serious crashes keep to two places and times."""

SATURDAYS = ("2019-03-02", "2020-03-07", "2021-03-06")
WEDNESDAYS = ("2019-03-06", "2020-03-04", "2021-03-03")


def crashes(count, day, time, **fields):
    return [{"date": str(day), "time": time, "severity": "serious", **fields}] * count


def town():
    docks = {"area": "Docks", "latitude": 53.8, "longitude": -1.5, "cause": "Speeding", "involves_pedestrian": "no"}
    centre = {"area": "Centre", "latitude": 53.85, "longitude": -1.6, "involves_pedestrian": "yes"}
    hills = {"area": "Hills", "latitude": 53.9, "longitude": -1.7, "involves_pedestrian": "no"}
    rows = []
    for saturday, wednesday, time in zip(SATURDAYS, WEDNESDAYS, ("03:00", "13:00", "19:00"), strict=True):
        rows += crashes(4, saturday, "22:30", **docks) + crashes(6, wednesday, "08:15", **centre)
        rows += crashes(1, wednesday, time, **hills) + crashes(20, wednesday, "15:00", **hills, severity="slight")
    return rows
