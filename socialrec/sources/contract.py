"""What the pipeline needs from a source of token profiles. Implement it to use a tracker of your own."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from socialrec.model import TokenRow


class Source(Protocol):
    async def read(self, addresses: Sequence[str]) -> Iterable[TokenRow]:
        """The profiles of up to 100 tokens, in any order. Several calls may run at once.

        Leave out an address that the source does not know. Give each row its `links`, even if that is `()`,
        and the source's name as `source`.

        Raise `UpstreamError` when the source cannot be read. A stored token is not asked about again, so an
        outage must never pass for "unknown" or "no links".
        """
