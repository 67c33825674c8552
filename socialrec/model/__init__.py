"""The values that every other part passes around."""

from socialrec.model.answers import Answer, Bundle, FollowUp, Known, Placed, Result, Target
from socialrec.model.money import Price, to_micro, to_usd
from socialrec.model.rows import Document, ObjectType, Row, object_id
from socialrec.model.status import Hold, Status
from socialrec.model.time import Clock, utc_now
from socialrec.model.tokens import Entry, Profile, Token, TokenRow

__all__ = [
    "Answer",
    "Bundle",
    "Clock",
    "Document",
    "Entry",
    "FollowUp",
    "Hold",
    "Known",
    "ObjectType",
    "Placed",
    "Price",
    "Profile",
    "Result",
    "Row",
    "Status",
    "Target",
    "Token",
    "TokenRow",
    "object_id",
    "to_micro",
    "to_usd",
    "utc_now",
]
