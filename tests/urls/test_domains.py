import pytest

from socialrec.urls import resolve
from socialrec.urls.domains import is_on_shared_host, registrable_domain


@pytest.mark.parametrize(
    ("host", "domain", "shared"),
    [
        ("www.otter.xyz", "otter.xyz", False),
        ("app.otter.co.uk", "otter.co.uk", False),
        ("otter.vercel.app", "vercel.app", True),
        ("otter.github.io", "github.io", True),
        ("otter.carrd.co", "carrd.co", True),
        ("otter.my.canva.site", "canva.site", True),
        ("otter.wordpress.com", "wordpress.com", True),
        ("www.wordpress.com", "wordpress.com", False),
        ("vercel.app", "vercel.app", False),
        ("co.uk", None, False),
        ("203.0.113.7", None, False),
        ("[2001:db8::a]", None, False),
    ],
)
def test_a_host_has_the_domain_that_was_registered_and_may_only_be_a_tenant_of_it(host, domain, shared):
    assert (registrable_domain(host), is_on_shared_host(host)) == (domain, shared)


def test_a_reference_is_resolved_as_a_browser_does():
    assert resolve("https://a.example/b/c", "../d e") == "https://a.example/d%20e"
    assert resolve("https://a.example/", "https://[") is None
