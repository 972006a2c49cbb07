"""Options are declared once, as dataclass fields. Flags, keywords and docs are derived from them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from numbers import Integral
from typing import Any, Self

from mutuals.errors import UsageError

_SWITCHES = bool, bool | None


@dataclass(frozen=True)
class Declaration:
    help: str
    metavar: str | None = None
    choices: tuple[str, ...] = ()
    # Turns a flag's text or a keyword's value into the field's value, or raises ValueError with its need.
    parse: Callable[[Any], Any] | None = None
    repeatable: bool = False


def option(default: Any, help: str, **details: Any) -> Any:
    return field(default=default, metadata={"declaration": Declaration(help, **details)})


def flag(name: str) -> str:
    return f"-{name}" if len(name) == 1 else "--" + name.replace("_", "-")


def positive_integer(value: Any) -> int:
    is_digits = isinstance(value, str) and value.isdecimal()
    if not (is_digits or isinstance(value, Integral)) or isinstance(value, bool) or int(value) < 1:
        raise ValueError("a whole number, 1 or more")
    return int(value)


@dataclass(frozen=True)
class Options:
    """Base of the option sets. Values are checked and parsed on construction, so parsers are idempotent."""

    @classmethod
    @cache
    def declarations(cls) -> dict[str, Declaration]:
        return {each.name: each.metadata["declaration"] for each in fields(cls)}

    @classmethod
    @cache
    def _defaults(cls) -> dict[str, Any]:
        return {each.name: each.default for each in fields(cls)}

    @classmethod
    def pick(cls, keywords: Mapping[str, Any]) -> Self:
        """Build from those of `keywords` that this set declares."""
        declared = cls.declarations()
        return cls(**{name: value for name, value in keywords.items() if name in declared})

    def given(self) -> list[str]:
        """Names of the options that differ from their defaults."""
        return [name for name, default in self._defaults().items() if not _same(getattr(self, name), default)]

    def __post_init__(self) -> None:
        values = vars(self)
        for name in [name for name, default in self._defaults().items() if values[name] is not default]:
            declared, value = self.declarations()[name], values[name]
            try:
                if declared.choices and value not in declared.choices:
                    raise ValueError(f"one of {', '.join(declared.choices)}")
                if self.__dataclass_fields__[name].type in _SWITCHES and value not in (True, False):
                    raise ValueError("True or False")
                if declared.parse:
                    values[name] = declared.parse(value)
            except ValueError as needed:
                raise UsageError(f"{flag(name)} got {value!r}; it needs {needed}") from None


def _same(value: Any, default: Any) -> bool:
    # Tables overload `==`, so only values of the default's own type are compared.
    return type(value) is type(default) and bool(value == default)
