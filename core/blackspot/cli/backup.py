def back_up() -> None:
    """To be written."""


def restore() -> None:
    """To be written."""
