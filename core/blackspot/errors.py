"""A user's mistakes. Each message says what was found, where, and what to do; the edges print it as it is."""

import re
from collections.abc import Iterator
from contextlib import contextmanager


class BlackspotError(Exception):
    """Something that the user can put right."""

    def __str__(self) -> str:
        """A value of any length may be quoted, and must not bury the advice that follows it."""
        return re.sub(r"(“[^“”]{300})[^“”]+”", r"\1…”", super().__str__())


class FileError(BlackspotError):
    """A file cannot be read or written."""


class NothingUnderstoodError(FileError):
    """The files hold tables, but none of their columns was recognised. They can still be mapped by hand."""


class ChoiceError(BlackspotError):
    """A name, value or setting is not one of those on offer."""


class MissingDataError(BlackspotError):
    """The selected records lack what the analysis needs."""


class WorkspaceError(BlackspotError):
    """The workspace cannot be opened or changed."""


class DecisionNeededError(BlackspotError):
    """The files can be read in more than one way, and only the user knows which is right.

    `choices` maps each value of the import option `option` to the words that a page shows for it.
    """

    def __init__(self, question: str, option: str, choices: dict[str, str]) -> None:
        flag = "--" + option.replace("_", "-")
        super().__init__(f"{question} Choose with " + " or ".join(f"{flag} {value}" for value in choices) + ".")
        self.question = question
        self.option = option
        self.choices = choices


@contextmanager
def system_faults() -> Iterator[None]:
    """For the edges: memory or a file can fail at any step, and the user can put that right too."""
    try:
        yield
    except OSError as error:
        raise FileError(
            f"{error.filename or 'A file'} cannot be used: {error.strerror or error}. Check that it is there, that "
            "its disk has room, and that you may open it."
        ) from error
    except Exception as error:
        if not isinstance(error, MemoryError) and str(error) != "std::bad_alloc":  # as Shapely reports it
            raise
        raise BlackspotError(
            "There was not enough memory. Choose fewer years, variables or rows, or close other programs."
        ) from error
