"""A Scrapy spider, with no delay, cookies, retries or consoles."""

from job import AT_ONCE, Job
from scrapy import Request, Spider
from scrapy.crawler import CrawlerProcess

job = Job()


class Links(Spider):
    name = "links"

    async def start(self):
        for ask in job.asks:
            yield Request(job.gateway + ask.path, headers=ask.headers, cb_kwargs={"ask": ask}, dont_filter=True)

    def parse(self, response, ask):
        job.take(ask, response.status, response.body)


off = ("COOKIES", "REDIRECT", "METAREFRESH", "RETRY", "TELNETCONSOLE", "REMOTE_CONTROL")
settings = {f"{name}_ENABLED": False for name in off} | {"DOWNLOAD_DELAY": 0, "LOG_LEVEL": "ERROR"}
process = CrawlerProcess(settings | {"CONCURRENT_REQUESTS": AT_ONCE, "CONCURRENT_REQUESTS_PER_DOMAIN": AT_ONCE})
process.crawl(Links)
process.start()
job.finish()
