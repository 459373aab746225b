"""The sections of a briefing, a module each. One that the records cannot support raises MissingDataError."""
