"""The fictional town that the dashboard opens on."""
