"""Briefing: the selected crashes as a document to hand out or as slides, and the force's own monthly bulletin."""

from blackspot.ui.views.briefing.documents import show_documents

show_documents(first="briefing")
