"""What can be said about a target, in place of what the sandbox would invent.

A scripted target is plain and alive unless its fact says otherwise: `Tweet("7")` exists and quotes nothing.
A field left at None is invented, and is the same every time.
"""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import ClassVar, Literal, get_args

import attrs

State = Literal["alive", "gone", "suspended", "private", "no_item", "refused"]
"""The last two are Apify's: a run leaves the input without an item, or the input gets its batch refused."""
Upstream = Literal["solana", "jupiter", "dexscreener", "solanatracker"]
Pattern = Literal["landing", "article", "undated_article", "app_shell", "parked", "bare"]
ChatKind = Literal["channel", "restricted_channel", "hidden_channel", "group", "bot", "user", "reserved"]

WRAPPED_SOL = "So11111111111111111111111111111111111111112"


def page_key(url: str) -> str:
    """A page's id: its URL without scheme, `www.`, fragment and trailing slash."""
    address, mark, query = url.removeprefix("https://").removeprefix("http://").partition("#")[0].partition("?")
    return address.removeprefix("www.").removesuffix("/") + mark + query


@attrs.frozen
class Fact:
    id: str = attrs.field(validator=attrs.validators.instance_of(str))
    state: State = attrs.field(default="alive", kw_only=True, validator=attrs.validators.in_(get_args(State)))

    fates: ClassVar[tuple[State, ...]] = ("gone",) * 4
    """Of a hundred invented targets, the states of those that are not alive."""

    @property
    def key(self) -> str:
        return self.id

    def implied(self) -> Iterator[Fact]:
        """What must also hold for this fact to make sense, unless it is scripted too."""
        return iter(())


@attrs.frozen(kw_only=True)
class Account(Fact):
    """`id` is the handle, in any letter case."""

    user_id: str | None = None
    """The stable id. Give one id a new handle to rename an account, or one handle a new id to resell it."""
    name: str | None = None
    bio: str | None = None
    link: str | None = None
    """The link in the profile; "" for none."""
    followers: int | None = None
    created_at: datetime | None = None

    @property
    def key(self) -> str:
        return self.id.lower()


@attrs.frozen(kw_only=True)
class Post(Fact):
    author: str | None = None
    """A handle."""
    text: str | None = None
    likes: int | None = None
    views: int | None = None
    created_at: datetime | None = None

    author_type: ClassVar[type[Account]]

    def implied(self) -> Iterator[Fact]:
        if self.author:
            yield self.author_type(self.author)


@attrs.frozen(kw_only=True)
class XUser(Account):
    """A known `user_id` under a new handle frees the old handle, and the account's posts move with it."""

    embedded_bio: bool = True
    """Whether twitterapi.io gives the bio where it embeds this user as an author."""
    embedded_link: bool = True
    """False leaves out only `profile_bio` there: the bio shows, and the link does not."""

    fates = ("gone", "gone", "gone", "suspended", "suspended", "private")


@attrs.frozen(kw_only=True)
class Tweet(Post):
    quotes: str | None = None
    """The id of the quoted tweet."""
    retweets: str | None = None
    """The id of the retweeted tweet."""
    links: Sequence[str] = ()
    photo: str | None = None
    article: str | None = None
    """The title of the article that the tweet only links to. `text` is then the article's preview."""
    age_gated: bool = False
    """FxTwitter gives the tombstone `unavailable`, while twitterapi.io shows the tweet."""

    fates = ("gone", "gone", "gone", "suspended", "private")
    author_type = XUser

    def implied(self) -> Iterator[Fact]:
        yield from super().implied()
        yield from (Tweet(other) for other in (self.quotes, self.retweets) if other)


@attrs.frozen(kw_only=True)
class Community(Post):
    """An X community. `author` is its creator, `text` its description and `views` its members."""

    snake_case: bool = False
    """Whether the creator comes in the second of twitterapi.io's two spellings."""

    author_type = XUser


@attrs.frozen(kw_only=True)
class TikTokUser(Account):
    has_videos: bool = True

    fates = ("gone", "gone", "gone", "private")


@attrs.frozen(kw_only=True)
class TikTokVideo(Post):
    slideshow: bool = False

    author_type = TikTokUser


@attrs.frozen
class InstagramUser(Account):
    fates = ("gone", "gone", "gone", "private")


@attrs.frozen(kw_only=True)
class InstagramPost(Post):
    """`id` is the short code. `likes=-1` hides the likes, and "suspended" makes a restricted page."""

    product: Literal["feed", "clips", "carousel_container", "igtv"] = "feed"

    author_type = InstagramUser


@attrs.frozen
class RedditUser(Account):
    """`followers` is the post karma. In any state but "alive" there is no item, as on the real service."""

    fates = ()


@attrs.frozen
class Subreddit(Account):
    """`name` is the title, `bio` the description and `followers` the members."""

    fates = ()


@attrs.frozen(kw_only=True)
class RedditPost(Post):
    subreddit: str | None = None
    link: str | None = None

    fates = ()
    author_type = RedditUser


@attrs.frozen(kw_only=True)
class YouTubeChannel(Account):
    """`id` is the handle, old username or custom name, and `user_id` the `UC...` id."""

    hidden_subscribers: bool = False


@attrs.frozen
class YouTubeVideo(Post):
    """`likes=-1` hides the likes."""

    author_type = YouTubeChannel


@attrs.frozen(kw_only=True)
class GitHubUser(Account):
    organization: bool = False


@attrs.frozen(kw_only=True)
class Repo(Fact):
    """`id` is `owner/name`. "suspended" is a legal takedown (451), and "refused" one for abuse (403)."""

    renamed_to: str | None = None
    description: str | None = None
    homepage: str | None = None
    stars: int | None = None

    fates = ("gone", "gone", "gone", "suspended")

    @property
    def key(self) -> str:
        return self.id.lower()

    def implied(self) -> Iterator[Fact]:
        yield GitHubUser(self.id.partition("/")[0])
        if self.renamed_to:
            yield Repo(self.renamed_to)


@attrs.frozen(kw_only=True)
class TelegramChat(Account):
    """`name` is the title, `bio` the description and `followers` the subscribers or members."""

    kind: ChatKind = "channel"
    """A restricted channel has a card but no feed, and a hidden one only a bare card. A reserved name
    redirects to telegram.org."""
    guard_bot: str | None = None
    """Makes a channel a portal whose button opens this bot."""
    posts: Sequence[str] | None = None
    custom_emoji: int = 0
    """How many end each post. Each adds about 160 bytes to the feed."""


@attrs.frozen
class _AtUrl(Fact):
    @property
    def key(self) -> str:
        return page_key(self.id)


@attrs.frozen(kw_only=True)
class Page(_AtUrl):
    """`id` is the URL. "gone" is a 404, "suspended" a 451 and "private" a 403."""

    pattern: Pattern | None = None
    """By default an article where the address looks like one, else a landing page."""
    title: str | None = None
    text: str | None = None
    links: Sequence[str] | None = None
    trackers: Sequence[str] | None = None
    """Google Analytics (`G-`) and Tag Manager (`GTM-`) ids."""
    published_at: datetime | None = None
    redirect: str | None = None
    status: int | None = None
    headers: Mapping[str, str] = attrs.field(factory=dict)
    body: str | bytes | None = None
    """Sent as it is, in place of an invented page."""

    fates = ("gone",) * 5


@attrs.frozen(kw_only=True)
class ShortLink(_AtUrl):
    """`id` is the URL of a short or share link. "gone" is a dead one, and "private" a refusal or a login."""

    destination: str | None = None

    fates = ()


@attrs.frozen(kw_only=True)
class Domain(Fact):
    """A registrable domain, as RDAP and urlscan know it. "gone" is unregistered, "suspended" is on hold."""

    registrar: str | None = None
    created_at: datetime | None = None
    scans: int = 1

    fates = ("gone",) * 3


@attrs.frozen(kw_only=True)
class Token(Fact):
    """`id` is the mint address, and "gone" means unknown. A scripted token has only the links given here."""

    upstream: Upstream | None = None
    """The one upstream that this fact is about. The others then do not know the token, unless scripted."""
    symbol: str | None = None
    image: str | None = None
    created_at: datetime | None = None
    """With a time, the token is also listed among the launches."""
    twitter: str | None = None
    telegram: str | None = None
    website: str | None = None
    name: str | None = None
    description: str | None = None
    creator: str | None = None
    """The wallet that signed the launch."""
    fee_recipient: str | None = None
    """What its curve and its event call the creator, if that is another."""
    graduated: bool | None = None
    uri: str | None = None
    """By default one on IPFS."""
    metadata: Mapping[str, object] | None = None
    """The JSON at that default, in place of one in pump.fun's shape."""
    transactions: Sequence[Literal["whole", "truncated", "failed", "forged"]] = ("whole",)
    """The last two only look like a launch, of a mint that does not exist."""

    fates = ("gone",) * 3

    @property
    def key(self) -> str:
        return f"{self.upstream}:{self.id}" if self.upstream else self.id

    def implied(self) -> Iterator[Fact]:
        if self.upstream:
            yield Token(self.id, state="gone")


WELL_KNOWN = (
    Tweet("20", author="jack", text="just setting up my twttr"),
    XUser("jack", user_id="12", name="jack"),
    TelegramChat("telegram"),
    TelegramChat("durov"),
    Page("example.com", title="Example Domain"),
    Domain("example.com"),
    YouTubeVideo("jNQXAC9IVRw"),
    YouTubeChannel("google", user_id="UCK8sQmJBp8GCxrOtXWBpyEA", name="Google"),
    Repo("octocat/Hello-World"),
    GitHubUser("octocat"),
    TikTokUser("tiktok"),
    InstagramUser("instagram"),
    InstagramPost("BsOGulcndj-", author="world_record_egg"),
    RedditPost("z1c9z", subreddit="IAmA"),
    Subreddit("announcements"),
    RedditUser("reddit"),
    Token(WRAPPED_SOL, symbol="SOL"),
    Token("DezXAZ8z7PnrnRJjz3wXBoRgixCa6xjnB7YaB1pPB263", symbol="Bonk", twitter="https://x.com/bonk_inu"),
)
