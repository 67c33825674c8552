"""The values that every other part passes around."""

from socialrec.model.money import Price, to_micro, to_usd
from socialrec.model.observations import Bundle, FollowUp, Observation, Placed, Result, Target
from socialrec.model.replies import Exchange, Reply
from socialrec.model.rows import Document, ObjectType, Row, object_id
from socialrec.model.status import Hold, Status
from socialrec.model.time import Clock, utc_now
from socialrec.model.tokens import Consent, Entry, Profile, Token, TokenRow

__all__ = [
    "Bundle",
    "Clock",
    "Consent",
    "Document",
    "Entry",
    "Exchange",
    "FollowUp",
    "Hold",
    "ObjectType",
    "Observation",
    "Placed",
    "Price",
    "Profile",
    "Reply",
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
