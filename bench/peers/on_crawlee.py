"""Crawlee's HTTP crawler, with its queue in memory, no sessions and a fixed concurrency."""

import asyncio

from crawlee import ConcurrencySettings, Request
from crawlee.crawlers import HttpCrawler, HttpCrawlingContext
from crawlee.http_clients import ImpitHttpClient
from crawlee.storage_clients import MemoryStorageClient
from job import AT_ONCE, Job


async def main(job: Job) -> None:
    async def take(context: HttpCrawlingContext) -> None:
        reply = context.http_response
        job.take(job.asks[int(context.request.unique_key)], reply.status_code, await reply.read())

    crawler = HttpCrawler(
        request_handler=take,
        http_client=ImpitHttpClient(follow_redirects=False),
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(AT_ONCE, AT_ONCE, desired_concurrency=AT_ONCE),
        use_session_pool=False,
        ignore_http_error_status_codes=range(400, 600),
        configure_logging=False,
    )
    requests = [
        Request.from_url(job.gateway + ask.path, headers=ask.headers, unique_key=str(number))
        for number, ask in enumerate(job.asks)
    ]
    # By default it adds a thousand at a time, and sleeps in between.
    await crawler.add_requests(requests, batch_size=len(requests), wait_for_all_requests_to_be_added=True)
    await crawler.run(purge_request_queue=False)
    job.finish()


asyncio.run(main(Job()))
