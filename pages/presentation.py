"""The Briefing page, opened on its slides, for links and bookmarks. A redirect would trap the browser's back button."""

from blackspot.ui.views.briefing.documents import show_documents

show_documents(first="slides")
