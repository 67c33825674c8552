"""General parts for actors on trio. They know nothing of what they carry."""

from actors._batcher import Batcher
from actors._breaker import Breaker
from actors._budget import Balance, Book, BudgetChannel, Grant, Tally
from actors._control import Control, Verdict
from actors._keyed_lock import KeyedLock
from actors._lull import Lull
from actors._mailbox import Mailbox, Promise
from actors._pool import Pool
from actors._rate import Claim, RateChannel
from actors._supervision import both, plain_errors, supervise, together

__all__ = [
    "Balance",
    "Batcher",
    "Book",
    "Breaker",
    "BudgetChannel",
    "Claim",
    "Control",
    "Grant",
    "KeyedLock",
    "Lull",
    "Mailbox",
    "Pool",
    "Promise",
    "RateChannel",
    "Tally",
    "Verdict",
    "both",
    "plain_errors",
    "supervise",
    "together",
]
