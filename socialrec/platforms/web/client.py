"""The providers of websites: the sites themselves, the registries, urlscan.io and the shorteners."""

from collections.abc import Sequence
from functools import partial

from socialrec.model import Hold, Observation, Result, Target
from socialrec.platforms.contract import Call, Doubt, Paused, Provider, Quota, Reuse, Route
from socialrec.platforms.replies import NOT_FOUND, raise_for_status, start_of, url_of
from socialrec.platforms.rows import count
from socialrec.platforms.shortlinks import KNOWN_PAGE, shortlink_provider
from socialrec.platforms.web import rdap, urlscan, visits
from socialrec.platforms.web.hosts import kind_of
from socialrec.platforms.web.sites import host_of
from socialrec.settings import Settings

_KNOWN_DOMAIN = "example.com"
_RDAP_HEADERS = {"Accept": "application/rdap+json"}
_DAY = 24 * 3600


def providers(settings: Settings) -> Sequence[Provider]:
    key = settings.urlscan_api_key
    further = {"rdap": (0.55, 1), "urlscan": (0.55, 1), "feed": (0.05, 1)}
    return (
        # One can lead anywhere, and a Reddit post is the dearest place.
        shortlink_provider("shortlink", leads_to={"page": (0.8, 1), "x_tweet": (0.2, 1), "reddit_post": (0, 1)}),
        Provider(
            name="web",
            routes=(
                Route(
                    kind="page",
                    fetch=visits.page,
                    reuse=Reuse.NAME,
                    is_rewritten=partial(_is_launchers_own, settings),
                    by_spelling=True,
                    leads_to=further,
                ),
                Route(kind="feed", fetch=visits.feed, reuse=Reuse.NAME, is_rewritten=lambda _: False),
            ),
            rate=2,
            concurrency=192,
            gate=host_of,
            may_hang=True,
            shared=False,
            probe=KNOWN_PAGE,
        ),
        Provider(
            name="rdap",
            routes=(
                Route(kind="rdap_bootstrap", fetch=_bootstrap, reuse=Reuse.DAY),
                Route(kind="rdap", fetch=_registration, reuse=Reuse.NAME, is_rewritten=lambda _: False),
            ),
            rate=1,
            concurrency=96,
            gate=lambda target: url_of(target).split("/")[2],
            probe=rdap.target_at(rdap.KNOWN_SERVERS["com"], _KNOWN_DOMAIN),
        ),
        Provider(
            name="urlscan",
            routes=(Route(kind="urlscan", fetch=partial(_search, key), reuse=Reuse.NAME),),
            rate=2 if key else 0.5,
            concurrency=96,
            quota=Quota(requests=1000 if key else 500, seconds=_DAY),
            probe=Target("urlscan", _KNOWN_DOMAIN),
            advice=None if key else "A free urlscan.io key raises its quota above 500 new domains a day.",
        ),
    )


def _is_launchers_own(settings: Settings, page: Observation) -> bool:
    """A site or a link hub, but no reference page. No list holds every newspaper, so neither is an inner article
    that names no token."""
    host, pages = host_of(page.target), [row.fields["data"] for row in page.result.rows]
    is_article = any(data.get("pattern") == "article" and not data.get("addresses") for data in pages)
    return kind_of(host, settings.web_hosts) != "reference" and not (is_article and page.target.key != host)


async def _bootstrap(call: Call, targets: Sequence[Target]) -> dict[Target, Result]:
    [target] = targets
    response = await call.http.get(url_of(target), follow=True)
    raise_for_status(response, keyed=False)
    result = rdap.read_bootstrap(response.json())
    if result is None:
        raise Doubt("no_services", reply=start_of(response.body))
    return {target: result}


async def _registration(call: Call, targets: Sequence[Target]) -> dict[Target, Result]:
    [target] = targets
    response = await call.http.get(url_of(target), headers=_RDAP_HEADERS, follow=True)
    if response.status == 404:
        return {target: NOT_FOUND}
    raise_for_status(response, keyed=False)
    return {target: rdap.read_record(target.key, response.json(), response.body)}


async def _search(key: str | None, call: Call, targets: Sequence[Target]) -> dict[Target, Result]:
    [target] = targets
    response = await call.http.get(urlscan.search_url(target), secrets={"API-Key": key} if key else None)
    if response.status == 429:
        reopens_in = count(response.headers.get("x-rate-limit-reset-after"))
        raise Paused(Hold.QUOTA, "the quota of searches is spent", min(reopens_in or 0, _DAY) or response.retry_after)
    # It answers 400 to a malformed key, and 403 to a good one whose plan does not cover the search.
    if key and response.status in (400, 401):
        raise Paused(Hold.CREDENTIALS, f"the key was refused (HTTP {response.status})")
    raise_for_status(response, keyed=False)
    return {target: urlscan.read_search(target.key, response.json(), response.body)}
