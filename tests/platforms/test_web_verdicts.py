"""What a site's reply is taken for. Every page here is invented."""

import pytest

from socialrec.platforms.links import to_canonical
from socialrec.platforms.web.shown import Fetched, Shown
from socialrec.platforms.web.sites import own_domain
from socialrec.platforms.web.verdict import Is, judge

HOME = "https://frog.example/"
CA = "DezXAZ8z7PnrnRJjz3wXBoRgixCa6xjnB7YaB1pPB263"
X = '<a href="https://x.com/frog">X</a>'
WORDS = "<p>Frog is a small coin for people who keep ponds, and it promises nothing at all to anybody.</p>"
LONG = WORDS * 20
LOGIN = '<form><input name="user"><input type="password"><button>Go</button></form>'


def verdict(html, final=HOME, url=HOME, status=200, headers=()):
    page = Fetched(
        "frog.example", url, final, "frog.example", "text/html", html.encode(), None, status, frozenset(headers)
    )
    return judge(Shown(page))


NEAR_MISSES = [
    f"<title>Just a moment...</title><p>The coin of waiting. CA: {CA}</p>",
    f"<title>One moment, please</title>{LONG}",
    f"<title>Just a moment in the pond</title>{WORDS}",
    f"<title>$CAPTCHA</title><h1>Verify you are human</h1>{X}",
    f"<title>Are you a robot?</title><h1>Prove you are not a robot</h1><p>{CA}</p>",
    f"<title>Frog</title>{LONG}<p>We use a captcha, so verify you are human before you claim.</p>",
    f'<title>Frog</title>{WORDS}<div class="g-recaptcha"></div><script src="https://google.com/recaptcha/api.js"></script>',
    f'<title>Frog</title>{WORDS}<div class="cf-turnstile"></div>',
    '<title>Frog</title><div id="root"></div><script src="/_Incapsula_Resource?a=1"></script>',
    '<title>Frog</title><script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>',
    '<title>Frog</title><div id="root"></div><noscript>You need to enable JavaScript to run this app.</noscript>',
    f"<title>Access denied</title><p>The coin that jeets cannot have.</p>{X}",
    f"<title>Security check of our contract</title>{WORDS}",
    f"<title>Frog</title>{WORDS}<script>document.cookie='lang=en';function f(){{location.reload()}}</script>",
    f"<title>Frog Club</title>{LONG}{LOGIN}",
    f"<title>Frog Club</title>{WORDS * 4}{LOGIN}",
    f"<title>Sign in to the pond</title><p>{CA}</p>{LOGIN}",
    f"<title>Frog</title>{X}{LOGIN}",
    f"<title>How to log in with a wallet</title>{WORDS}<form><input></form>",
    f'<title>Frog</title><form><input type="email"><button>Join</button></form>{WORDS}',
    f"<title>Frog</title>{WORDS}<div>We value your privacy.<form><button>Accept all</button></form></div>",
    f"<title>Privacy policy</title>{WORDS * 3}",
    f"<title>Frog</title><p>This domain is for sale, and so is the frog.</p>{X}",
    f"<title>$PARKED</title><p>This domain is parked. {CA}</p>",
    f"<title>Frog</title>{LONG}<p>Somebody should buy this domain.</p>",
    f"<title>Frog</title><p>This domain is not for sale.</p>{WORDS}",
    f"<title>Frogs for sale</title>{WORDS}",
    f'<title>Frog</title>{WORDS}<a href="https://godaddy.com/">Made with GoDaddy</a>',
    f"<title>Account suspended</title><p>The coin of the banned. {CA}</p>",
    f"<title>Frog</title><h1>Frog</h1><p>Our X account was suspended, and we carry on.</p>{WORDS}",
    f"<title>Frog</title><p>Our old account has been suspended. Follow the new one:</p>{X}",
    f'<meta http-equiv="refresh" content="30"><title>Frog</title>{WORDS}',
    f'<meta http-equiv="refresh" content="0; url={HOME}"><title>Frog</title>',
    f'<meta http-equiv="refresh" content="600; url=/bye"><title>Frog</title>{WORDS}',
    f'<meta http-equiv="refresh" content="8; url=https://pump.fun/"><title>Frog</title>{LONG}',
    '<title>Frog</title><noscript><meta http-equiv="refresh" content="0; url=/plain"></noscript>',
    '<title>Frog</title><button onclick="go()">Enter</button><script>function go(){location.href="/home"}</script>',
    '<title>Frog</title><img src="a.png"><script>addEventListener("click",()=>{location="/home"})</script>',
    '<title>Frog</title><script>if (innerWidth < 500) location.replace("/mobile")</script>',
    f'<title>Frog</title>{LONG}<script>setTimeout(()=>location.replace("/late"),90000)</script>',
    '<title>Frog</title><script>location.href = "https://" + host</script>',
    f"<title>Redirecting wealth to frogs</title>{WORDS}<script>var a</script>",
    '<title>Frog game</title><iframe src="https://games.example/frog"></iframe>',
    "<title>Coming soon</title>",
    "",
]


@pytest.mark.parametrize("html", NEAR_MISSES)
def test_a_near_miss_is_still_a_page(html):
    assert verdict(html).kind is Is.PAGE


@pytest.mark.parametrize(
    ("html", "where"),
    [
        (f"<title>Sign in</title>{LOGIN}", {"url": f"{HOME}login", "final": f"{HOME}login"}),
        (f"<title>Frog</title>{LONG}{LOGIN}", {"final": f"{HOME}login"}),
        (f"<title>Frog</title>{WORDS}", {"final": f"{HOME}authors-of-frog"}),
        (f"<title>Frog</title>{LONG}", {"headers": ["x-amzn-waf-action", "x-iinfo"]}),
        (f"<title>Toad</title>{WORDS}", {"final": "https://toad.example/?from=frog.example"}),
    ],
)
def test_so_is_one_by_its_place_or_headers(html, where):
    assert verdict(html, **where).kind is Is.PAGE


@pytest.mark.parametrize(
    ("kind", "html", "where"),
    [
        (Is.CHALLENGE, '<meta http-equiv="refresh" content="0;/.well-known/sgcaptcha/?r=1">', {"status": 202}),
        (Is.CHALLENGE, "<p>Wait</p>", {"headers": ["cf-mitigated"]}),
        (Is.CHALLENGE, "<title>One moment, please...</title><script>a</script>", {}),
        (Is.CHALLENGE, "<title>frog.example</title><h1>Making sure you're not a bot!</h1>", {}),
        (Is.CHALLENGE, "<p>Checking your browser before you get in.</p>", {"status": 503}),
        (Is.CHALLENGE, '<script src="/_Incapsula_Resource?a=1"></script>', {}),
        (Is.CHALLENGE, '<script>document.cookie="pass="+solve();location.href="/?i=1"</script>', {}),
        (Is.WALL, f"<title>Welcome</title>{LOGIN}", {"final": f"{HOME}login/?next=%2F"}),
        (Is.WALL, f"<title>Anmelden</title>{LOGIN}", {"final": f"{HOME}anmeldung"}),
        (Is.WALL, "<title>Opening soon</title>", {"final": f"{HOME}password"}),
        (Is.WALL, LONG, {"final": "https://consent.news.example/v2/collect?id=1"}),
        (Is.WALL, "", {"final": "https://host.example/sso-api?url=frog.example", "status": 401}),
        (Is.WALL, "<title>Before you continue</title><form><button>Accept</button></form>", {}),
        (Is.WALL, f"<title>Protected page</title>{LOGIN}", {}),
        (Is.PARKED, "", {"final": "https://forsale.godaddy.com/forsale/frog.example", "status": 403}),
        (
            Is.PARKED,
            f"<title>Names</title><p>Buy this domain.</p>{LONG}{X}",
            {"final": "https://new.example/frog.example"},
        ),
        (Is.PARKED, f"<title>Frog.example is for sale</title>{LONG}", {}),
        (Is.PARKED, "<h1>This domain is for sale!</h1>", {}),
        (Is.PARKED, '<script>window.location.href="/lander"</script>', {}),
        (Is.PARKED, "<title>Redirecting...</title><script>fetch('https://router.parklogic.com/')</script>", {}),
        (Is.SUSPENDED, "<title>Contact support</title>", {"final": f"{HOME}cgi-sys/suspendedpage.cgi"}),
        (Is.SUSPENDED, "<title>Website Expired</title><p>If you own it, log in.</p>", {"status": 404}),
        (Is.SUSPENDED, "<h1>This site has been suspended</h1>", {}),
        (Is.FORWARD, "<title>Redirecting...</title><script>go(window.next)</script>", {}),
    ],
)
def test_what_is_not_the_page(kind, html, where):
    assert verdict(html, **where) == (kind, None)


@pytest.mark.parametrize(
    "html",
    [
        '<meta http-equiv="refresh" content="0; url=/en/">',
        f"""<META HTTP-EQUIV="Refresh" CONTENT="0;URL='{HOME}en/'">{LONG}""",
        '<meta http-equiv="refresh" content="5; url=en/"><p>We have moved.</p>',
        '<title>Redirecting...</title><script>window.location.replace("/en/")</script>',
        "<script>setTimeout(function () { location.href = '/en/' }, 500)</script>",
        '<frameset rows="100%,*"><frame src="/en/"></frameset>',
    ],
)
def test_a_forward_says_where_it_leads(html):
    assert verdict(html) == (Is.FORWARD, f"{HOME}en/")


def test_a_drawing_in_an_attribute_swallows_nothing():
    html = f"""<link href="data:image/svg+xml,<svg a='b'%3E%3C/svg%3E"><title>Frog</title>{WORDS}<svg></svg>"""
    assert Shown(Fetched("", HOME, HOME, "frog.example", "text/html", html.encode())).heading == "Frog"


@pytest.mark.parametrize(
    ("host", "domain"),
    [
        ("app.frog.com", "frog.com"),
        ("docs.frog.co.uk", "frog.co.uk"),
        ("frog.beehiiv.com", None),
        ("frog.newhost.com", None),
    ],
)
def test_a_tenant_has_no_domain_of_its_own(host, domain):
    assert own_domain(host) == domain


def test_a_shorteners_warning_names_the_link():
    assert to_canonical("https://bitly.com/a/warning?hash=a&url=https%3A%2F%2Ffrog.example%2F") == HOME
