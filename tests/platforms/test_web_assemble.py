"""A website's one row, from the answers about its parts."""

from datetime import UTC, datetime, timedelta

import pytest

from socialrec.model import Hold, Observation, Result, Status
from socialrec.platforms import rows
from socialrec.platforms.links import classify
from socialrec.platforms.web.assemble import gather
from socialrec.platforms.web.hosts import kind_of
from socialrec.settings import Settings

NOON = datetime(2026, 1, 2, 12, tzinfo=UTC)
ERROR = Result(Status.ERROR, "http_500")
GONE = Result(Status.NOT_FOUND, "http_404")
NO_QUOTA = Result(Status.PENDING, Hold.QUOTA)
ROW = rows.content("web", "frog.com", "site", url="https://frog.com/", title="Frog", data={"pattern": "landing"})
GOOD = {
    "page": Result(Status.OK, rows=(ROW,)),
    "rdap": Result(Status.OK, facts={"registrar": "NameSilo, LLC"}),
    "urlscan": Result(Status.OK, facts={"total": 0}),
    "rdap_bootstrap": Result(Status.OK, facts={"servers": ["https://rdap.example/"], "tlds": {"xyz": 0}}),
}


def gathered(url="https://frog.com/", **changes):
    """The bundle and the targets that were asked about. Each answer is a minute newer than the last."""
    asked = []

    def ask(target):
        asked.append(target)
        result = (GOOD | changes)[target.kind]
        return result and Observation(target, result, NOON + timedelta(minutes=len(asked)), "id")

    return gather(classify(url), ask, Settings()), asked


def fields_of(bundle):
    [placed] = bundle.rows
    return placed.row.fields


def kinds(asked):
    return [target.kind for target in asked]


def test_a_site_gets_its_page_and_its_domains_fingerprint():
    bundle, asked = gathered("https://www.app.frog.com:8443/a")
    assert [target.id for target in asked] == [
        "page:app.frog.com:8443/a",
        "rdap:frog.com",
        "urlscan:frog.com",
    ]
    assert asked[1].url == "https://rdap.verisign.com/com/v1/domain/frog.com"
    assert (fields_of(bundle)["owed"], bundle.rows[0].observed_at) == ([], NOON + timedelta(minutes=3))
    assert fields_of(bundle)["data"] == {
        "pattern": "landing",
        "pageStatus": "ok",
        "domain": "frog.com",
        "registrar": "NameSilo, LLC",
        "urlscan": {"total": 0},
    }
    assert ROW.fields["data"] == {"pattern": "landing"}


@pytest.mark.parametrize(
    ("url", "subtype"),
    [
        ("https://en.m.wikipedia.org/wiki/Frog", "reference"),
        ("https://www.facebook.com/frog", "reference"),
        ("https://www.nasa.gov/", "reference"),
        ("https://linktr.ee/frog", "directory"),
        ("https://frog.vercel.app/", "site"),
        ("http://93.184.216.34/", "site"),
        ("http://[2606:2800:220:1::1]/", "site"),
    ],
)
def test_a_page_on_someone_elses_domain_gets_no_fingerprint(url, subtype):
    bundle, asked = gathered(url)
    assert (kinds(asked), fields_of(bundle)["subtype"]) == (["page"], subtype)
    assert "domain" not in fields_of(bundle)["data"]


@pytest.mark.parametrize(("url", "kind"), [("https://axiom.trade/t/a", "tool"), ("https://discord.gg/a", "social")])
def test_tools_and_other_networks_are_unsupported_with_no_look_up(url, kind):
    bundle, asked = gathered(url)
    assert (bundle.status, bundle.reason, asked) == (Status.UNSUPPORTED, kind, [])


def test_the_longest_listed_name_decides_and_the_users_lists_come_first():
    added = {"site": ("Pump.fun", "frog.medium.com"), "tool": ("www.frog.com", "solana.com")}
    hosts = ["pump.fun", "frog.medium.com", "toad.medium.com", "app.frog.com", "notfrog.com"]
    assert [kind_of(host, added) for host in hosts] == ["site", "site", "reference", "tool", "site"]
    assert [kind_of(host, {}) for host in ("explorer.solana.com", "solana.com")] == ["tool", "reference"]


@pytest.mark.parametrize(("url", "kind"), [("https://frog.com/", "page"), ("https://bit.ly/a", "shortlink")])
def test_a_redirect_costs_no_fingerprint(url, kind):
    bundle, asked = gathered(url, **{kind: Result(Status.OK, redirect="https://x.com/frog")})
    assert (bundle.redirect, kinds(asked)) == ("https://x.com/frog", [kind])


def test_the_page_is_waited_for_first_and_then_the_other_parts_together():
    assert [(bundle, kinds(asked)) for bundle, asked in (gathered(page=None), gathered(rdap=None))] == [
        (None, ["page"]),
        (None, ["page", "rdap", "urlscan"]),
    ]


def test_other_tlds_take_their_server_from_the_list():
    _, asked = gathered("https://frog.xyz/")
    assert kinds(asked) == ["page", "rdap_bootstrap", "rdap", "urlscan"]
    assert asked[2].url == "https://rdap.example/domain/frog.xyz"


def test_a_tld_without_a_server_owes_nothing_but_a_list_that_could_not_be_read_does():
    assert fields_of(gathered("https://frog.gg/")[0])["owed"] == []
    assert fields_of(gathered("https://frog.gg/", rdap_bootstrap=ERROR)[0])["owed"] == ["rdap"]


def test_a_dead_page_with_a_registration_is_ok_and_claims_nothing_about_the_page():
    fields = fields_of(gathered(page=GONE)[0])
    assert (fields["platform_key"], fields["owed"], fields["data"]["pageStatus"]) == (
        "frog.com",
        ["page"],
        "not_found",
    )
    assert (fields["data"]["registrar"], "pattern" in fields["data"]) == ("NameSilo, LLC", False)


def test_parts_that_failed_in_passing_are_owed_and_do_not_date_the_row():
    bundle, _ = gathered(page=ERROR, urlscan=NO_QUOTA)
    assert (bundle.status, fields_of(bundle)["owed"]) == (Status.OK, ["page", "urlscan"])
    assert bundle.rows[0].observed_at == NOON + timedelta(minutes=2)


def test_our_own_outage_leaves_the_entry_pending():
    bundle, asked = gathered(page=Result(Status.PENDING, Hold.OUTAGE))
    assert (bundle.status, bundle.reason, kinds(asked)) == (Status.PENDING, Hold.OUTAGE, ["page"])


@pytest.mark.parametrize(
    ("page", "record", "status"),
    [
        (Result(Status.BLOCKED), GONE, Status.BLOCKED),
        (ERROR, GONE, Status.ERROR),
        (GONE, ERROR, Status.ERROR),
        (GONE, NO_QUOTA, Status.PENDING),
    ],
)
def test_with_nothing_read_the_page_decides_unless_the_registration_may_still_come(page, record, status):
    bundle, asked = gathered(page=page, rdap=record)
    assert (bundle.status, bundle.rows, kinds(asked)) == (status, (), ["page", "rdap"])


def test_the_feed_fills_only_what_the_article_lacks():
    wanted = {"feed_key": "frog.com/feed", "feed_url": "https://frog.com/feed", "page_keys": ["frog.com"]}
    page = Result(Status.OK, rows=(ROW,), facts=wanted)
    items = [
        {"key": "frog.com/other", "title": "Other"},
        {"key": "frog.com", "title": "Fed", "published_at": NOON},
    ]
    fields = fields_of(gathered(page=page, feed=Result(Status.OK, facts={"items": items}))[0])
    assert (fields["title"], fields["published_at"]) == ("Frog", NOON)
    assert fields_of(gathered(page=page, feed=ERROR)[0])["owed"] == ["feed"]
