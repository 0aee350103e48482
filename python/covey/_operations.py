"""Each operation is defined once, for both the blocking and the asyncio client.

An operation is a coroutine that suspends only inside its runner. The blocking runner blocks instead
of suspending, so one call to `send` runs the coroutine to its end.
"""

import functools
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeVar, overload

P = ParamSpec("P")
T = TypeVar("T")
Coro = Coroutine[Any, Any, T]


# The blocking client shares its coroutines with the asyncio client. Its runner blocks the thread
# instead of suspending, so one step runs a coroutine to its end.
def run_blocking(coroutine: Coro[T]) -> T:
    try:
        coroutine.send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    raise AssertionError("a blocking operation suspended")


def blocking(function: Callable[P, Coro[T]]) -> Callable[P, T]:
    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        return run_blocking(function(*args, **kwargs))

    return call


class Blocking:
    """A mixin that turns a class's operations into plain methods."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        _adopt_operations(cls, blocking)


class Asynchronous:
    """A mixin that turns a class's operations into coroutine methods."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        _adopt_operations(cls, lambda function: function)


class operation(Generic[P, T]):  # noqa: N801
    """Mark a coroutine method that blocks in a Blocking class, and is awaited in the others."""

    def __init__(self, function: Callable[Concatenate[Any, P], Coro[T]]) -> None:
        self.function = function

    if TYPE_CHECKING:

        @overload
        def __get__(self, instance: Blocking, owner: type) -> Callable[P, T]: ...
        @overload
        def __get__(self, instance: Asynchronous, owner: type) -> Callable[P, Coro[T]]: ...
        def __get__(self, instance: object, owner: type) -> Any: ...


def _adopt_operations(cls: type, adapt: Callable[[Any], object]) -> None:
    for name in dir(cls):
        member = getattr(cls, name, None)
        if isinstance(member, operation):
            setattr(cls, name, adapt(member.function))
