"""The ceiling: the job as a bare aiohttp script on uvloop."""

import asyncio

import aiohttp
import uvloop
import yarl

from bench.peers.job import Job, start_job
from bench.peers.lookup import Lookup


async def crawl(job: Job, concurrency: int) -> None:
    queue = asyncio.Queue[Lookup]()

    def top_up() -> None:
        for lookup in job.take():
            queue.put_nowait(lookup)

    async def work() -> None:
        while True:
            lookup = await queue.get()
            while wanted := lookup.wanted:
                url = yarl.URL(wanted.url, encoded=True)
                async with session.request(
                    wanted.method, url, headers=wanted.headers, data=wanted.body, allow_redirects=False
                ) as response:
                    body = await response.read()
                lookup.replied(response.status, response.headers.get, body)
            job.finish(lookup)
            top_up()
            queue.task_done()

    async with (
        aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), cookie_jar=aiohttp.DummyCookieJar()) as session,
        asyncio.TaskGroup() as group,
    ):
        top_up()
        workers = [group.create_task(work()) for _ in range(concurrency)]
        await queue.join()
        for worker in workers:
            worker.cancel()


if __name__ == "__main__":
    job, options = start_job()
    uvloop.run(crawl(job, options.concurrency))
    job.close()
