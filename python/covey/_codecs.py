"""How a config value becomes bytes: as JSON, or through the user's codec."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from covey import _native, _schema
from covey._errors import InvalidConfig

T = TypeVar("T")


class _NoDefault:
    def __repr__(self) -> str:
        return "<required>"


NO_DEFAULT: Any = _NoDefault()


@dataclass(frozen=True)
class Codec(Generic[T]):
    """A format for config values, such as `Codec(yaml.safe_dump, yaml.safe_load)`.

    `dump` returns bytes, or text to store as UTF-8. `load` is given the stored bytes, and refuses
    them by raising any exception.
    """

    dump: Callable[[T], bytes | str]
    load: Callable[[bytes], T]

    def __post_init__(self) -> None:
        if not (callable(self.dump) and callable(self.load)):
            raise TypeError("a Codec needs two functions: dump, and then load")


class Format(ABC):
    """The format of the config at one path. `load` and `dump` raise InvalidConfig."""

    path: str
    flags: int  # These tell the C library how to check the data.
    can_refuse: bool  # Whether `load` may refuse data that the C library accepts.

    @abstractmethod
    def load(self, data: bytes) -> Any: ...

    @abstractmethod
    def dump(self, value: object, stored: bytes | None = None) -> bytes:
        """Encode a value that `load` accepts. `stored` is the data that it will replace."""

    @abstractmethod
    def differ(self, value: object, previous: object) -> bool: ...

    def without_value(self, error: InvalidConfig) -> str:
        """Describe an error of `load` for the log. The value is left out, as it may be a secret."""
        return str(error)


class _Json(Format):
    flags = 0

    def __init__(self, path: str, cls: Any) -> None:
        _schema.check_class(cls)
        self.path, self.can_refuse, self._cls = path, cls is not Any, cls

    def load(self, data: bytes) -> Any:
        return _schema.load(data, self._cls, self.path)

    def dump(self, value: object, stored: bytes | None = None) -> bytes:
        return _schema.dump(value, self._cls, self.path, stored)

    def differ(self, value: object, previous: object) -> bool:
        # In Python 1, 1.0 and True are equal, but in JSON they differ.
        return _schema.canonical(value) != _schema.canonical(previous)


class _Encoded(Format):
    flags = _native.CONFIG_BYTES
    can_refuse = True

    def __init__(self, path: str, codec: Codec[Any]) -> None:
        self.path, self._codec = path, codec

    def load(self, data: bytes) -> Any:
        try:
            return self._codec.load(data)
        except Exception as error:
            raise self._refusal("load", error) from error

    def dump(self, value: object, stored: bytes | None = None) -> bytes:
        try:
            dumped = self._codec.dump(value)
            data = dumped.encode() if isinstance(dumped, str) else bytes(memoryview(dumped))
        except Exception as error:
            raise self._refusal("dump", error) from error
        self.load(data)
        return data

    def differ(self, value: object, previous: object) -> bool:
        try:
            return bool(value != previous) or repr(value) != repr(previous)  # 1 differs from True.
        except Exception:  # noqa: BLE001
            return True  # Some values, such as NumPy's arrays, have no plain equality.

    def without_value(self, error: InvalidConfig) -> str:
        cause = type(error.__cause__).__name__
        return f"config {self.path!r}: the codec raised {cause}; the config's `error` has details"

    def _refusal(self, step: str, error: Exception) -> InvalidConfig:
        cause = f"{type(error).__name__}: {error}"
        return InvalidConfig(f"config {self.path!r}: the codec could not {step} the value: {cause}")


def format_of(path: str, cls: Any, codec: Codec[Any] | None, example: object) -> Format:
    """Return the format. Without a class or a codec, a dataclass `example` gives the class."""
    if codec is None:
        return _Json(path, cls or _schema.class_of(example))
    if cls is not None:
        raise TypeError("a config takes a class or a codec, not both")
    if not isinstance(codec, Codec):
        raise TypeError(f"codec must be a covey.Codec(dump, load), not {type(codec).__name__}")
    return _Encoded(path, codec)
