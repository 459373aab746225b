"""TOML documents that users may write: profiles, groupings and settings."""

import re
from typing import Any, Self

import tomli
import tomli_w
from pydantic import BaseModel, ConfigDict, ValidationError

from blackspot.errors import ChoiceError, FileError, WorkspaceError


class Document(BaseModel):
    """An immutable, validated value that is kept as TOML, and is hashed by its content."""

    model_config = ConfigDict(frozen=True, extra="forbid", populate_by_name=True, defer_build=True)

    @classmethod
    def from_toml(cls, data: bytes, origin: str) -> Self:
        try:
            return cls.model_validate(tomli.loads(data.decode("utf-8-sig")))
        except (tomli.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
            raise FileError(f"{origin} is not valid TOML in UTF-8: {error}") from error
        except ValidationError as error:
            raise FileError(f"{origin} is not a valid {cls.__name__.lower()}: {first_problem(error)}") from error

    @classmethod
    def model_validate_json(cls, json_data: str | bytes | bytearray, **options: Any) -> Self:
        """Read the JSON that the workspace stores. A fault in it is damage, and not the user's mistake."""
        try:
            return super().model_validate_json(json_data, **options)
        except ValidationError as error:
            raise WorkspaceError(
                f"A saved {cls.__name__.lower()} cannot be read: the workspace's catalogue is damaged, or was written "
                "by a newer Blackspot. Upgrade, or restore a backup into a new folder."
            ) from error

    @classmethod
    def checked(cls, **values: object) -> Self:
        """Make a document from values that a user gave, and explain any fault in them."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise ChoiceError(f"That cannot be used: {first_problem(error)}") from error

    def changed(self, **changes: object) -> Self:
        return self.checked(**dict(self) | changes)

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump(mode="json", exclude_defaults=True, exclude_none=True, by_alias=True))

    def __hash__(self) -> int:
        return hash(self.model_dump_json())


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    where = ".".join(str(part) for part in problem["loc"])
    said = re.sub(r"^Value error, | after validation", "", problem["msg"])
    return f"{where + ': ' if where else ''}{re.sub(r'^(Tuple|List|String) should', 'It should', said)}."
