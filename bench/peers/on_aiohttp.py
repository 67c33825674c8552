"""No framework, and tweets in batches: about as fast as one Python process can do the job."""

import asyncio

import aiohttp
import uvloop
from job import AT_ONCE, Job


async def main(job: Job) -> None:
    asks = iter(job.asks)

    async def work() -> None:
        for ask in asks:
            async with session.get(job.gateway + ask.path, headers=ask.headers, allow_redirects=False) as reply:
                job.take(ask, reply.status, await reply.read())

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session, asyncio.TaskGroup() as tasks:
        for _ in range(AT_ONCE):
            tasks.create_task(work())
    job.finish()


uvloop.run(main(Job(tweets_a_request=50)))
