"""The job on Crawlee's leanest crawler, with storage in memory, no sessions and no ramp-up."""

import uvloop
from crawlee import ConcurrencySettings, Request, http_clients
from crawlee.crawlers import BasicCrawler, BasicCrawlingContext
from crawlee.storage_clients import MemoryStorageClient

from bench.peers.job import Job, start_job
from bench.peers.lookup import Lookup

_COMMON = {"persist_cookies_per_session": False}
_CLIENTS = {
    "impit": lambda: http_clients.ImpitHttpClient(browser=None, follow_redirects=False, **_COMMON),
    "httpx": lambda: http_clients.HttpxHttpClient(header_generator=None, follow_redirects=False, **_COMMON),
    "curl": lambda: http_clients.CurlImpersonateHttpClient(
        impersonate=None, allow_redirects=False, max_clients=1024, **_COMMON
    ),
}


async def crawl(job: Job, client: str, concurrency: int) -> None:
    lookups: dict[str, Lookup] = {}

    def new_requests() -> list[Request]:
        taken = job.take()
        lookups.update((lookup.id, lookup) for lookup in taken)
        return [Request.from_url(lookup.wanted.url, unique_key=lookup.id) for lookup in taken]

    async def handle(context: BasicCrawlingContext) -> None:
        lookup = lookups.pop(context.request.unique_key)
        while wanted := lookup.wanted:
            response = await context.send_request(
                wanted.url, method=wanted.method, headers=wanted.headers, payload=wanted.body
            )
            lookup.replied(response.status_code, _header_reader(response), await response.read())
        job.finish(lookup)
        if requests := new_requests():
            await crawler.add_requests(requests, batch_size=len(requests))

    crawler = BasicCrawler(
        request_handler=handle,
        http_client=_CLIENTS[client](),
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(concurrency, concurrency, desired_concurrency=concurrency),
        use_session_pool=False,
        retry_on_blocked=False,
        max_request_retries=0,
        configure_logging=False,
    )
    await crawler.run(new_requests())


def _header_reader(response):
    """Crawlee builds the headers anew at each access, so that is done once, and only if a parser asks."""
    headers = None

    def read(name: str) -> str | None:
        nonlocal headers
        headers = headers or response.headers
        return headers.get(name)

    return read


if __name__ == "__main__":
    job, options = start_job()
    uvloop.run(crawl(job, options.client, options.concurrency))
    job.close()
