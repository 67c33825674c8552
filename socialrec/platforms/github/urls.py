"""GitHub's URLs: repositories and their owners."""

from socialrec.platforms.contract import Link
from socialrec.platforms.url_rules import target_link, unsupported, with_www, without_trackers
from socialrec.urls import Url
from socialrec.urls.paths import Shapes, any_of, tidy
from socialrec.urls.wrappers import wrapped_url

NAME = "gh"
_HOME = "https://github.com"
_GISTS = "gist.github.com"
HOSTS = with_www("github.com") | {_GISTS}

_RESERVED = any_of("""
    about account advisories apps blog business codespaces collections contact copilot customer-stories
    dashboard discussions education enterprise enterprises events explore features gist git-guides home issues
    join login logout marketplace mcp mobile models new newsroom nonprofit notifications open-source
    organizations orgs partners premium-support pricing pulls readme resources search security session
    sessions settings signin signup site sitemap solutions spark sponsors stars team topics trending
    trust-center user-attachments users watching why-github
""")
_OWNER = r"[a-z0-9][\w-]{0,38}"
_SHAPES = Shapes(
    ("github_owner", rf"/(?:orgs|users|sponsors)/(?!{_RESERVED})({_OWNER})"),
    ("wrapper", r"/(login|signup|join)"),
    ("github_repo", rf"/(?!{_RESERVED})({_OWNER}/(?!\.+(?:git)?(?![^/]))[\w.-]{{1,100}}?)(?:\.git)?"),
    ("github_owner", rf"/(?!{_RESERVED})({_OWNER})$"),
)


def canonical(url: Url) -> str:
    path = tidy(url.path)
    if url.host == _GISTS:
        return f"https://{_GISTS}{path}"
    if not url.query:
        return _HOME + path
    kind, _ = _SHAPES.find(path)
    if kind == "wrapper" and (wrapped := wrapped_url(url, "return_to")):
        return wrapped
    # An image in a repository is served only with `raw`.
    if kind and url.param("raw") is None:
        return _HOME + path
    return without_trackers(_HOME, url)


def classify(url: Url) -> Link:
    kind, key = _SHAPES.find(url.path)
    if url.host != _GISTS and kind in ("github_repo", "github_owner"):
        return target_link(url, NAME, kind, key.lower())
    return unsupported(url, NAME)
