"""Conversion of config values to and from JSON, checked against a dataclass or another type."""

import contextlib
import dataclasses
import enum
import functools
import json
import types
import typing
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Union

from covey._errors import InvalidConfig

_SCALARS = (bool, int, float, str, types.NoneType)


def class_of(value: object) -> Any:
    return type(value) if dataclasses.is_dataclass(value) else Any


def check_class(cls: Any, seen: frozenset[type] = frozenset()) -> None:
    """Raise TypeError if `cls` contains, at any depth, a type that JSON cannot represent."""
    origin, arguments = typing.get_origin(cls) or cls, typing.get_args(cls)
    if origin in (Any, object, Literal, ..., *_SCALARS, *seen) or isinstance(cls, enum.EnumMeta):
        return
    if isinstance(cls, type) and dataclasses.is_dataclass(cls):
        seen |= {cls}
        arguments = tuple(_hints(cls)[one.name] for one in dataclasses.fields(cls) if one.init)
    elif origin not in (Union, types.UnionType, list, tuple, Sequence) and not (
        origin in (dict, Mapping) and arguments[:1] in ((), (str,))
    ):
        raise TypeError(f"a config cannot hold {_name(cls)}: JSON has no such type")
    for argument in arguments:
        check_class(argument, seen)


def canonical(value: object) -> str:
    """Return text that is equal for two values only if they are equal in JSON."""
    return json.dumps(_to_json(value, None), sort_keys=True, default=repr)


def load(data: bytes, cls: Any, path: str) -> Any:
    try:
        return _convert(json.loads(data), cls, "the value")
    except (ValueError, RecursionError) as error:
        raise InvalidConfig(f"config {path!r}: {error}") from None


def dump(value: object, cls: Any, path: str, stored: bytes | None = None) -> bytes:
    """Encode a value that readers will accept, with the unknown keys of `stored` carried over."""
    before = None
    with contextlib.suppress(ValueError):  # Python refuses some valid JSON, such as a huge integer.
        before = json.loads(stored) if stored else None
    try:
        plain = _to_json(value, before)
        data = json.dumps(plain, allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidConfig(f"config {path!r}: {error}") from None
    load(data, cls, path)
    return data


def _to_json(value: object, stored: object) -> object:
    before = stored if isinstance(stored, dict) else {}
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value) if field.init]
        return before | {name: _to_json(getattr(value, name), before.get(name)) for name in names}
    if isinstance(value, Mapping):
        return {key: _to_json(item, before.get(key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return _list_to_json(value, stored if isinstance(stored, list) else [])
    return value.value if isinstance(value, enum.Enum) else value


def _list_to_json(items: Sequence[object], stored: list[object]) -> list[object]:
    # Items may have moved, so an item keeps its unknown keys only if it is otherwise unchanged.
    unchanged: dict[str, deque[object]] = defaultdict(deque)
    for cls in {type(item) for item in items if dataclasses.is_dataclass(item)}:
        for earlier in stored:
            with contextlib.suppress(ValueError):
                unchanged[repr(_to_json(_convert(earlier, cls, ""), None))].append(earlier)
    fresh = [_to_json(item, None) for item in items]
    return [same.popleft() if (same := unchanged[repr(item)]) else item for item in fresh]


def _convert(value: Any, cls: Any, where: str) -> Any:
    """Raise ValueError for a value that does not fit. The class has passed check_class."""
    origin, arguments = typing.get_origin(cls) or cls, typing.get_args(cls)
    if origin in (Any, object):
        return value
    if origin in (Union, types.UnionType):
        return _convert_union(value, cls, where)
    if origin is Literal:
        _require(
            any(type(value) is type(one) and value == one for one in arguments), value, cls, where
        )
        return value
    if origin in (list, tuple, Sequence):
        return _convert_list(value, cls, where)
    if origin in (dict, Mapping):
        _require(isinstance(value, dict), value, cls, where)
        item_class = arguments[1] if arguments else Any
        return {key: _convert(item, item_class, f"{where}[{key!r}]") for key, item in value.items()}
    if dataclasses.is_dataclass(cls):
        return _convert_dataclass(value, cls, where)
    return _convert_scalar(value, cls, where)


def _convert_scalar(value: Any, cls: Any, where: str) -> Any:
    if isinstance(cls, enum.EnumMeta):
        choices: list[enum.Enum] = list(cls)
        _require(value in [choice.value for choice in choices], value, cls, where)
        return cls(value)
    if cls is float and type(value) is int and abs(value) < 1e308:
        return float(value)
    _require(type(value) is cls, value, cls, where)
    return value


def _convert_union(value: Any, cls: Any, where: str) -> Any:
    alternatives = [one for one in typing.get_args(cls) if one is not types.NoneType]
    if value is None and len(alternatives) < len(typing.get_args(cls)):
        return None
    for alternative in alternatives:
        try:
            return _convert(value, alternative, where)
        except ValueError:  # noqa: PERF203
            if len(alternatives) == 1:
                raise
    return _require(False, value, cls, where)


def _convert_list(value: Any, cls: Any, where: str) -> Any:
    origin, classes = typing.get_origin(cls) or cls, typing.get_args(cls) or (Any, ...)
    _require(isinstance(value, list), value, cls, where)
    if origin is not tuple or classes[-1] is ...:
        classes = classes[:1] * len(value)
    _require(len(value) == len(classes), value, cls, where)
    items = [_convert(item, classes[at], f"{where}[{at}]") for at, item in enumerate(value)]
    return items if origin is list else tuple(items)


def _convert_dataclass(value: Any, cls: Any, where: str) -> Any:
    _require(isinstance(value, dict), value, cls, where)
    given = {}
    for field in dataclasses.fields(cls):
        name = field.name if where == "the value" else f"{where}.{field.name}"
        if field.init and field.name in value:
            given[field.name] = _convert(value[field.name], _hints(cls)[field.name], name)
        elif field.init and field.default is field.default_factory is dataclasses.MISSING:
            raise ValueError(f"{name} is missing")
    try:
        return cls(**given)
    except Exception as error:  # The class's own checks in __post_init__ may raise anything.
        raise ValueError(f"{cls.__name__} refused {where}: {error}") from error


_hints = functools.cache(typing.get_type_hints)


def _require(fits: bool, value: object, cls: Any, where: str) -> None:
    if not fits:
        # The message leaves out the value, which may be a secret.
        found = "null" if value is None else f"this {type(value).__name__}"
        raise ValueError(f"{where} must be {_name(cls)}, not {found}")


def _name(cls: Any) -> str:
    return cls.__name__ if type(cls) in (type, enum.EnumMeta) else str(cls).replace("typing.", "")
