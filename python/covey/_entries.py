"""An immutable sorted mapping, of which a changed copy costs about as much as the change."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import ItemsView, Iterator, Mapping, ValuesView
from itertools import chain
from operator import itemgetter
from typing import Any, TypeVar

from covey._values import Diff

V = TypeVar("V")

# A chunk that grows past twice this size is split.
_CHUNK_SIZE = 256


class Entries(Mapping[str, V]):
    """The keys are divided into ranges, with a dict for each. Copies share the unchanged dicts."""

    __slots__ = ("_bounds", "_chunks", "_size")

    def __init__(self) -> None:
        self._bounds: list[str] = []  # The lowest key that each chunk but the first may hold.
        self._chunks: list[dict[str, V]] = [{}]
        self._size = 0

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, key: str) -> V:
        if not isinstance(key, str):
            raise KeyError(key)
        return self._chunks[bisect_right(self._bounds, key)][key]

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(map(sorted, self._chunks))

    def __repr__(self) -> str:
        return repr(self.copy())

    def __or__(self, other: Mapping[str, V]) -> dict[str, V]:
        return {**self, **other}

    def items(self) -> ItemsView[str, V]:
        return _Items(self)

    def values(self) -> ValuesView[V]:
        return _Values(self)

    def copy(self) -> dict[str, V]:
        """Return the entries as a dict."""
        return dict(self.items())

    def _updated(self, changes: Mapping[str, V | None]) -> Entries[V]:
        """Return a copy with these changes, in which None removes a key, or else this mapping."""
        changed: dict[int, dict[str, V]] = {}
        for key, value in changes.items():
            index = bisect_right(self._bounds, key)
            if self._chunks[index].get(key) == value:
                continue
            if index not in changed:
                changed[index] = self._chunks[index].copy()
            if value is None:
                del changed[index][key]
            else:
                changed[index][key] = value
        if not changed:
            return self
        copy: Entries[V] = Entries()
        copy._bounds, copy._chunks, copy._size = self._bounds, self._chunks.copy(), self._size
        for index in sorted(changed, reverse=True):  # A split moves only the later chunks.
            copy._replace(index, changed[index])
        return copy

    def _diff_from(self, earlier: Entries[V]) -> Diff[V]:
        """Compare two copies, without a look at the chunks that they share."""
        old, new = earlier._not_shared_with(self), self._not_shared_with(earlier)
        return Diff(
            added={key: value for key, value in sorted(new.items()) if key not in old},
            changed={
                key: (old[key], value)
                for key, value in sorted(new.items())
                if key in old and old[key] != value
            },
            removed={key: value for key, value in sorted(old.items()) if key not in new},
        )

    def _not_shared_with(self, other: Entries[V]) -> dict[str, V]:
        shared = set(map(id, other._chunks))
        own = (chunk for chunk in self._chunks if id(chunk) not in shared)
        return {key: value for chunk in own for key, value in chunk.items()}

    def _replace(self, index: int, chunk: dict[str, V]) -> None:
        self._size += len(chunk) - len(self._chunks[index])
        if len(chunk) > 2 * _CHUNK_SIZE:
            items = _sorted_items(chunk)
            starts = range(0, len(items), _CHUNK_SIZE)
            bounds = [items[start][0] for start in starts[1:]]
            self._chunks[index : index + 1] = [dict(items[at : at + _CHUNK_SIZE]) for at in starts]
            self._bounds = self._bounds[:index] + bounds + self._bounds[index:]
        elif not chunk and index > 0:
            del self._chunks[index]
            self._bounds = self._bounds[: index - 1] + self._bounds[index:]
        else:
            self._chunks[index] = chunk


def _sorted_items(chunk: dict[str, V]) -> list[tuple[str, V]]:
    return sorted(chunk.items(), key=itemgetter(0))


# The standard views would search for each key again.
class _Items(ItemsView[str, Any]):
    _mapping: Entries[Any]

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        return chain.from_iterable(map(_sorted_items, self._mapping._chunks))


class _Values(ValuesView[Any]):
    _mapping: Entries[Any]

    def __iter__(self) -> Iterator[Any]:
        return map(itemgetter(1), self._mapping.items())
