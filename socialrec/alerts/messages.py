"""What a rule's webhook is told."""

import json

from socialrec.jsonable import to_json
from socialrec.model import Document
from socialrec.model.changes import Change
from socialrec.model.rules import LAUNCH, Rule
from socialrec.reports.changes import in_words
from socialrec.reports.news import Launch, signals_in_words
from socialrec.reports.words import moment, shortened

_MOST_LINKS = 5


def body_of(rule: Rule, launch: Launch, change: Change | None = None) -> Document:
    """Its `text` has the lines that a chat gets."""
    lines = [
        f"{rule.name}: {in_words(change) if change else 'a new launch'}",
        f'Token "{shortened(launch.symbol or "", 40)}" {launch.address}'
        + (f", launched {moment(launch.launched_at)}" if launch.launched_at else ""),
        signals_in_words(launch, rule.when),
        *(shortened(link.url, 200) for link in launch.links[:_MOST_LINKS] if not change),
    ]
    event = change.kind if change else LAUNCH
    body = {"rule": rule.name, "event": event, "change": change, "text": list(filter(None, lines))}
    return dict(json.loads(to_json(launch)) | json.loads(to_json(body)))
