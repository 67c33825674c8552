"""The job as a Scrapy spider, with every middleware and extension that it does not need switched off."""

import scrapy
from scrapy.crawler import AsyncCrawlerProcess

from bench.peers.job import Job, start_job
from bench.peers.lookup import Lookup

_AIOHTTP = "scrapy.core.downloader.handlers._aiohttp.AiohttpDownloadHandler"
_CLIENTS = {
    "twisted": {},
    "aiohttp": {"TWISTED_REACTOR_ENABLED": False, "DOWNLOAD_HANDLERS": {"http": _AIOHTTP, "https": _AIOHTTP}},
}


class ByTarget:
    """Makes the duplicate filter compare targets, which also spares it from hashing each URL."""

    def fingerprint(self, request: scrapy.Request) -> bytes:
        return request.cb_kwargs["lookup"].id.encode()


class LinksSpider(scrapy.Spider):
    name = "links"
    job: Job

    async def start(self):
        for lookup in self.job.take():
            yield self._request(lookup)

    def parse(self, response, lookup: Lookup):
        def header(name: str) -> str | None:
            value = response.headers.get(name)
            return value and value.decode("latin-1")

        lookup.replied(response.status, header, response.body)
        if lookup.wanted:
            return [self._request(lookup, dont_filter=True)]
        self.job.finish(lookup)
        return [self._request(following) for following in self.job.take()]

    def _request(self, lookup: Lookup, dont_filter: bool = False) -> scrapy.Request:
        wanted = lookup.wanted
        return scrapy.Request(
            wanted.url,
            method=wanted.method,
            headers=wanted.headers,
            body=wanted.body,
            cb_kwargs={"lookup": lookup},
            meta={"verbatim_url": True},
            dont_filter=dont_filter,
        )


def settings(client: str, concurrency: int) -> dict[str, object]:
    return _CLIENTS[client] | {
        "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
        "CONCURRENT_ITEMS": 1,
        "CONCURRENT_REQUESTS": concurrency,
        "CONCURRENT_REQUESTS_PER_DOMAIN": concurrency,
        "DOWNLOADER_MIDDLEWARES_BASE": {
            "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": 590,
        },
        "EXTENSIONS_BASE": {},
        "LOG_LEVEL": "ERROR",
        "REQUEST_FINGERPRINTER_CLASS": ByTarget,
        "RESPONSE_MAX_ACTIVE_SIZE": 1 << 30,
        "SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue",
        "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",
        "SPIDER_MIDDLEWARES_BASE": {},
    }


if __name__ == "__main__":
    job, options = start_job()
    process = AsyncCrawlerProcess(settings(options.client, options.concurrency))
    process.crawl(LinksSpider, job=job)
    process.start()
    job.close()
