"""What a token's accounts say of it: its name, symbol and uri, and how its launchpad's curve stands."""

from collections.abc import Callable, Sequence

import attrs

from socialrec import base58
from socialrec.inputs.limits import MAX_NAME, MAX_ROW
from socialrec.inputs.rows import to_symbol
from socialrec.model import TokenRow
from socialrec.model.profiles import CHAIN
from socialrec.net import Http
from socialrec.platforms.rows import text
from socialrec.sources.chain import keys, launches, layouts
from socialrec.sources.chain.layouts import Curve, Metadata
from socialrec.sources.chain.node import Account, Node
from socialrec.sources.profiles import batches
from socialrec.sources.upstream import Paces

_ACCOUNTS_A_MINT = 3


class Accounts:
    name, batch = CHAIN, 100 // _ACCOUNTS_A_MINT

    def __init__(self, http: Http, paces: Paces) -> None:
        self._node = Node(http, paces)

    async def read(self, addresses: Sequence[str]) -> list[TokenRow]:
        return [row for batch in batches(addresses, self.batch) for row in await self._read(batch)]

    async def _read(self, mints: Sequence[str]) -> list[TokenRow]:
        wanted = [key for mint in mints for key in (mint, keys.metaplex_address(mint), keys.curve_address(mint))]
        accounts = iter(await self._node.accounts(wanted))
        rows, of_launchlab = {}, []
        for mint in mints:
            own, metaplex, curve = next(accounts), next(accounts), next(accounts)
            found = _decoded(own, keys.TOKEN_2022, layouts.mint_metadata)
            if not (found and found.mint == mint):
                found = _decoded(metaplex, keys.METAPLEX, layouts.metaplex_metadata)
            if found and found.mint == mint:
                rows[mint] = _on_curve(_row(found), launches.LAUNCHPAD, _decoded(curve, keys.PUMP, layouts.pump_curve))
                if found.update_authority == keys.LAUNCHLAB_AUTHORITY:
                    of_launchlab.append(mint)
        pools = await self._node.accounts(list(map(keys.launchlab_pool_address, of_launchlab))) if of_launchlab else []
        for mint, pool in zip(of_launchlab, pools, strict=True):
            rows[mint] = _on_curve(rows[mint], "launchlab", _decoded(pool, keys.LAUNCHLAB, layouts.launchlab_pool))
        return list(rows.values())


def _decoded[T](account: Account | None, owner: str, decode: Callable[[bytes], T | None]) -> T | None:
    """Anybody can send lamports to an address, which makes an account of it."""
    return decode(account.data) if account and account.owner == owner else None


def _row(found: Metadata) -> TokenRow:
    return TokenRow(
        found.mint,
        to_symbol(found.symbol),
        links=(),
        source=CHAIN,
        name=to_symbol(found.name, MAX_NAME),
        uri=text(found.uri, MAX_ROW),
        on_chain=("symbol", "name"),
    )


def _on_curve(row: TokenRow, launchpad: str, curve: Curve | None) -> TokenRow:
    """A fee recipient that has replaced the creator is a program's address. A wallet stands until history is read."""
    if curve is None:
        return row
    creator = base58.encode(curve.creator) if curve.creator and keys.is_on_curve(curve.creator) else None
    on_chain = (*row.on_chain, "launchpad")
    return attrs.evolve(row, launchpad=launchpad, graduated=curve.complete, creator=creator, on_chain=on_chain)
