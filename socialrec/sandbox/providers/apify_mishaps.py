"""What an actor yields on a bad day, in place of the truth."""

import json
import re
from collections.abc import Mapping
from functools import partial
from typing import cast

from socialrec.sandbox.bad_days import Effect
from socialrec.sandbox.invent import living_name, tiktok_id
from socialrec.sandbox.provider import Mishap
from socialrec.sandbox.providers.actor import IDENTITY, Actor, Job, Json
from socialrec.sandbox.spoil import without
from socialrec.sandbox.wire import to_json
from socialrec.sandbox.world import World

FALSE_ITEMS: tuple[Effect, ...] = ("missing", "false_private", "false_restricted", "unmatched_items", "renamed_field")


def falsified(world: World, actor: Actor, given: Json, fields: Mapping[str, list[Job]], mishap: Mishap) -> list[Job]:
    def false_items(field: str, entry: object, job: Job) -> list[Json]:
        if mishap.effect == "renamed_field":
            return cast(list[Json], without(job.items(), IDENTITY, None, rename=True))
        if mishap.effect == "unmatched_items":
            return actor.jobs(world, given | {field: [_stranger(world, entry, job)]})[field][0].items()
        return actor.false_items(mishap.effect, job, str(entry))

    return [
        job._replace(items=partial(false_items, field, entry, job), is_false=True) if job.id in mishap.ids else job
        for field, jobs in fields.items()
        for entry, job in zip(given.get(field, ()), jobs, strict=True)
    ]


def _stranger(world: World, entry: object, job: Job) -> object:
    """The same entry of the input, about a target that nobody asked for."""
    dice = world.dice("stranger", job.id)
    other = tiktok_id(dice) if job.kind == "tiktok_video" else living_name(world.options["seed"], dice)
    segment = rf'(?<=["/@]){re.escape(job.id)}(?![\w.-]|":)'
    return json.loads(re.sub(segment, other, to_json(entry), flags=re.IGNORECASE))
