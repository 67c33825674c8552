"""What the rules would have matched among the stored tokens and changes. Nothing is sent or stored."""

from collections.abc import Sequence

import attrs

from socialrec.alerts.matching import check_rules, matches
from socialrec.model.rules import LAUNCH, Rule
from socialrec.reports.sharing import Timelines
from socialrec.store import Database
from socialrec.store.changes import change_pages
from socialrec.store.tokens import read_tokens, tokens_by_launch

_EXAMPLES = 3


@attrs.define
class Trial:
    name: str
    tokens: int = 0
    changes: int = 0
    latest: list[str] = attrs.field(factory=list)
    """The addresses of a few of the tokens."""


async def try_rules(database: Database, rules: Sequence[Rule]) -> list[Trial]:
    """A token's age does not count here."""
    trials, count = {each: Trial(each.rule.name) for each in check_rules(rules)}, Timelines(database)
    if on_launch := [each for each in trials if LAUNCH in each.rule.on]:
        async for page in tokens_by_launch(database):
            for each, token in await matches(database, on_launch, page, count):
                trials[each].tokens += 1
                trials[each].latest = [token.address, *trials[each].latest][:_EXAMPLES]
    kinds = {kind for rule in rules for kind in rule.on}
    async for changes in change_pages(database):
        wanted = [change for change in changes if change.kind in kinds]
        tokens = await read_tokens(database, {address for change in wanted for address in change.addresses})
        found = {(each, token.address) for each, token in await matches(database, trials, [*tokens.values()], count)}
        for each, trial in trials.items():
            trial.changes += sum(
                change.kind in each.rule.on and any((each, address) in found for address in change.addresses)
                for change in wanted
            )
    return list(trials.values())
