"""What a platform says about an actor: how to ask it, and how to read its items."""

import json
from collections.abc import Callable, Iterable, Sequence

import attrs

from socialrec.model import Document, Price, Result, Status, Target
from socialrec.platforms.replies import invalid


@attrs.frozen(kw_only=True)
class Actor:
    id: str
    price: Price
    batch: int
    seconds: int = 600
    """After this long Apify stops a run."""
    memory: int | None = None
    """Megabytes, where the start fee depends on them."""
    margin: int = 0
    """Micro-dollars that a run may cost beyond its price."""
    lowest_cap: int = 0
    """The lowest cost cap that it accepts, in micro-dollars. It is no minimum charge."""


@attrs.frozen(kw_only=True)
class Scraper:
    """One kind of target on one actor. Its functions are pure."""

    kind: str
    actor: Actor
    input: Callable[[Sequence[Target]], Document]
    """It lists the targets in their order, and asks for one item each at most."""
    key_of: Callable[[Document], str | None]
    """The key of the target that an item is about."""
    read: Callable[[Document], Result]

    def match(self, items: Iterable[object], targets: Sequence[Target]) -> dict[Target, Result]:
        """A target with no item is left out: a blocked run gives none either, so it proves nothing."""
        asked = {target.key: target for target in targets}
        results: dict[Target, Result] = {}
        for item in items:
            if isinstance(item, dict) and (target := asked.get(self.key_of(item) or "")):
                earlier = results.get(target)
                if earlier is None or earlier.status is not Status.OK:
                    results[target] = self.read(item)
        return results


def broken(item: Document, reason: str = "no_id") -> Result:
    """The result for an item that is about a target but cannot be read."""
    return invalid(reason, json.dumps(item).encode())
