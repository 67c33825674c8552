"""What the pipeline needs from a source of token profiles. Implement it to use a tracker of your own."""

from collections.abc import Iterable, Sequence
from typing import Protocol

import attrs

from socialrec.model import Reply, TokenRow


@attrs.frozen
class Rows:
    """Some tokens' rows, and the upstream's reply if they were read from one."""

    rows: Sequence[TokenRow]
    reply: Reply | None = None
    gap: bool = False
    """Whether some launches before these may have been missed."""


class Source(Protocol):
    async def read(self, addresses: Sequence[str]) -> Iterable[TokenRow]:
        """The profiles of up to 100 tokens, in any order. Several calls may run at once.

        Leave out an address that the source does not know. Give each row its `links`, even if that is `()`,
        and the source's name as `source`.

        Raise `UpstreamError` when the source cannot be read. An
        outage must never pass for "unknown" or "no links".
        """
