"""An object's row and series are all that format 1 kept of its past, so each becomes an observation, whole."""

from socialrec.model import Document, Observation, Result, Status, Target
from socialrec.model.observations import observation_id
from socialrec.model.replies import first_reply_id
from socialrec.store import graph
from socialrec.store.database import Database
from socialrec.store.observations import WHOLE_OBJECT, encode, write_observations


async def keep_objects(database: Database, collection: str, rows: list[Document]) -> None:
    series = await graph.read_series(database, [row["_id"] for row in rows])
    first_points = [
        {
            "_id": row["_id"],
            "object_id": row["_id"],
            "points": [{"observed_at": row["observed_at"], **metrics}],
            "rev": 0,
        }
        for row in rows
        if (metrics := row["metrics_latest"]) and row["_id"] not in series
    ]
    await database.insert("metric_series", first_points)
    series |= {str(each["_id"]): each for each in first_points}
    observations = []
    for row in rows:
        target, at = Target(WHOLE_OBJECT, row["_id"]), row["observed_at"]
        facts = {
            "row": {name: value for name, value in row.items() if name != "rev"},
            "points": series.get(row["_id"], {}).get("points"),
        }
        id = observation_id(first_reply_id(at), target.id)
        observations.append(encode(Observation(target, Result(Status.OK, facts=facts), at, id)))
    await write_observations(database, observations)
