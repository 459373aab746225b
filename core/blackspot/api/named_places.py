"""Named places ranked, and the reply about one place."""

from blackspot.api.documents import ReportResult
from blackspot.api.results import PlacesResult
from blackspot.api.selected import Selected
from blackspot.records.locality import WITHIN_M


class NamedPlaces(Selected):
    def places(self, kind: str | None = None, *, within: float = WITHIN_M, school_hours: bool = False) -> PlacesResult:
        """Rank a layer's places, such as each "school", by the crashes or casualties `within` so many metres.

        `school_hours` are Monday to Friday, 07:00 to 08:59 and 15:00 to 16:59.
        """
        from blackspot.gazetteer.ranking import in_school_hours, rank_places

        selection = in_school_hours(self._selection) if school_hours else self._selection
        found = rank_places(selection, kind, within)
        table = found.table.assign(outline=[shape.wkt for shape in found.shapes])
        return PlacesResult(selection, table, found.finding, found.notes)

    def reply(self, *, school_hours: bool = False) -> ReportResult:
        """A one-page reply about the selected place, to `save` as .pdf, .docx or .html."""
        from blackspot.gazetteer.ranking import in_school_hours
        from blackspot.report.reply import reply

        selection = in_school_hours(self._selection) if school_hours else self._selection
        return ReportResult(selection, reply(selection), "reply")
