"""Format 1 kept each target's last answer and failure on one document, along with its lease and its journal."""

from socialrec.model import Document, FollowUp, Observation, Result, Row, Status, Target
from socialrec.model.observations import cause_of, observation_id
from socialrec.model.replies import first_reply_id
from socialrec.store.database import Database
from socialrec.store.observations import encode, write_observations


async def move_answers(database: Database, _: str, targets: list[Document]) -> None:
    observations = []
    for stored in targets:
        target, streak = Target.of(stored["_id"]), stored.get("streak", 0)
        if answer := stored.get("answer"):
            observations.append(_observation(target, answer, 0 if stored.get("failure") else streak))
        if failure := stored.get("failure"):
            observations.append(_observation(target, failure, streak, (str(observations[-1].id),) if answer else ()))
    await write_observations(database, [encode(observation) for observation in observations])
    begun = [{"_id": stored["_id"], "intent": stored["intent"]} for stored in targets if "intent" in stored]
    await database.insert("leases", begun)
    # The run that began it may have booked its real cost already, so no later one may correct the books.
    await database.insert("charges", [{"_id": lease["intent"]["id"]} for lease in begun])


def _observation(target: Target, answer: Document, streak: int, standing: tuple[str, ...] = ()) -> Observation:
    at, rows = answer["observed_at"], tuple([Row(*row) for row in answer.get("rows", ())])
    result = Result(
        Status(answer["status"]),
        answer.get("reason"),
        rows,
        tuple([FollowUp(Target(*each[:3]), *each[3:]) for each in answer.get("follow_ups", ())]),
        answer.get("redirect"),
        answer["facts"],
        answer.get("reply"),
    )
    cause = cause_of(*answer["cause"].split(" ", 1)) if "cause" in answer else None
    spelling = rows[0].fields.get("url") if rows and target.kind == "page" else None
    id = observation_id(first_reply_id(at), target.id)
    return Observation(target, result, at, id, None, cause, answer.get("due_at"), streak, spelling, standing)
