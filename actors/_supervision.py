import contextlib
from collections.abc import Awaitable, Callable, Iterator
from typing import cast

import trio


async def supervise(
    actor: Callable[[], Awaitable[None]],
    *,
    restart_on: tuple[type[Exception], ...],
    report: Callable[[Exception, float], None],
    first_wait: float = 0.5,
    longest_wait: float = 30,
) -> None:
    """Run an actor until it returns, starting it again after each of the named errors.

    The wait doubles with each failure in a row, and `report` is told of both. Any other error goes up.
    """
    wait = first_wait
    while True:
        began = trio.current_time()
        try:
            with plain_errors():
                return await actor()
        except restart_on as error:
            if trio.current_time() - began > longest_wait:
                wait = first_wait
            report(error, wait)
        await trio.sleep(wait)
        wait = min(2 * wait, longest_wait)


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    """Around a nursery that is no business of the caller's: raise its error itself instead of a group.

    Tasks that fail together for one reason raise one type, and the first stands for all. Mixed types stay a group.
    """
    try:
        yield
    except BaseExceptionGroup as group:
        errors = [error for error in _leaves(group) if not isinstance(error, trio.Cancelled)]
        if len(set(map(type, errors))) != 1:
            raise
        raise errors[0] from errors[0].__cause__


def _leaves(error: BaseException) -> list[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        return [leaf for inner in error.exceptions for leaf in _leaves(inner)]
    return [error]


async def together[T](*jobs: Callable[[], Awaitable[T]]) -> list[T]:
    """Run the jobs at once and give their results in order. The first error cancels the others."""
    results: dict[int, T] = {}

    async def run(index: int) -> None:
        results[index] = await jobs[index]()

    with plain_errors():
        async with trio.open_nursery() as nursery:
            for index in range(len(jobs)):
                nursery.start_soon(run, index)
    return [results[index] for index in range(len(jobs))]


async def both[A, B](first: Callable[[], Awaitable[A]], second: Callable[[], Awaitable[B]]) -> tuple[A, B]:
    """`together` for two jobs whose results differ in type."""
    return cast(tuple[A, B], tuple(await together(first, second)))
