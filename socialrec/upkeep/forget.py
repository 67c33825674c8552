"""Removes tokens. Each step can be repeated, and the links go last, so a second try finishes an interrupted one."""

from collections.abc import Sequence

import attrs

from socialrec.model.observations import cause_of
from socialrec.model.profiles import profile_target
from socialrec.store import Database, graph, observations, tokens
from socialrec.store.awaited import drop_awaited
from socialrec.store.changes import forget_in_changes
from socialrec.upkeep.objects import REMOVED, rebuild_objects
from socialrec.upkeep.revised import Revised

_PAGE = 1000


@attrs.define
class Forgotten:
    tokens: int = 0
    links: int = 0
    objects: int = 0
    not_stored: list[str] = attrs.field(factory=list)


async def forget(database: Database, addresses: Sequence[str]) -> Forgotten:
    done = Forgotten()
    for start in range(0, len(addresses), _PAGE):
        page = addresses[start : start + _PAGE]
        stored, links = await tokens.read_tokens(database, page), await graph.read_links(database, page)
        await observations.delete_observations_of(database, [profile_target(address).id for address in page])
        entries = [(address, entry) for address, token in stored.items() for entry in token.entries]
        looked_at = [id for _, entry in entries for look in (entry.observations, *entry.looks) for id in look]
        await observations.forget_causes(
            database, looked_at, [cause_of(address, entry.url) for address, entry in entries]
        )
        await forget_in_changes(database, page)
        await tokens.delete_tokens(database, page)
        changes = await rebuild_objects(database, Revised(database), list({link["object_id"] for link in links}))
        known = stored.keys() | {link["token_address"] for link in links}
        done.not_stored += [
            address for address in page if address not in known and not await drop_awaited(database, [address])
        ]
        done.tokens += len(stored)
        done.links += len(links)
        done.objects += sum(
            count for (name, what), count in changes.items() if what == REMOVED and name != "metric_series"
        )
    return done
