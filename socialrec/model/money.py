"""Money is whole micro-dollars inside and `Decimal` dollars at the surface, never a float."""

from decimal import Decimal

import attrs


def to_micro(usd: Decimal | str) -> int:
    """Rounds down, so that a cap is never raised."""
    return int(Decimal(usd).scaleb(6))


def to_usd(micro: int) -> Decimal:
    return Decimal(micro).scaleb(-6)


@attrs.frozen(kw_only=True)
class Price:
    """What one request costs, in micro-dollars."""

    item: int = 0
    request: int = 0
    minimum: int = 0

    def of(self, items: int) -> int:
        return max(self.minimum, self.request + self.item * items)
