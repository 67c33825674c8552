"""Tweets and users as both providers give them, and the rows and results that they make."""

import re
from collections.abc import Callable, Mapping, Sequence

import attrs

from socialrec.model import Document, FollowUp, Result, Row, Status, Target
from socialrec.platforms import rows
from socialrec.platforms.contract import Call
from socialrec.platforms.links import urls_in_text
from socialrec.platforms.replies import invalid
from socialrec.platforms.x.urls import NAME

FIRST_TWEET, ITS_AUTHOR, ITS_AUTHORS_ID = Target("x_tweet", "20"), Target("x_profile", "jack"), Target("x_user", "12")
Extras = dict[Target, Result]
"""What a reply gave in full about targets that were not asked for."""

_HANDLE = re.compile(r"[A-Za-z0-9_]{1,50}")


def handle_of(value: object) -> str | None:
    return value if isinstance(value, str) and _HANDLE.fullmatch(value) else None


def profile_target(handle: str) -> Target:
    return Target("x_profile", handle.lower())


def community_key(id: str) -> str:
    return f"community:{id}"


def user_row(
    id: str,
    *,
    handle: object,
    name: object,
    bio: object,
    websites: Sequence[object] | None,
    avatar_url: object,
    created_at: object,
    followers: object,
    following: object,
    posts: object,
    data: Mapping[str, object],
) -> Row:
    """`websites` is None when the reply does not say, and then the links that are stored stay as they are."""
    return rows.account(
        NAME,
        id,
        handle=handle_of(handle),
        name=name,
        bio=bio,
        avatar_url=avatar_url,
        created_at=created_at,
        outbound_urls=None if websites is None else [*websites, *urls_in_text(bio if isinstance(bio, str) else "")],
        metrics={"followers": followers, "following": following, "posts": posts},
        data=data,
    )


def profile_result(target: Target, account: Row | None, body: bytes) -> Result:
    if account is None:
        return invalid("no_id", body)
    if target.key != account.fields.get("platform_key" if target.kind == "x_user" else "handle", "").lower():
        return invalid("other_user", body)
    return Result(Status.OK, rows=(account,))


@attrs.frozen(kw_only=True)
class Tweet:
    id: str
    author: Row
    text: str
    created_at: object
    links: Sequence[object]
    media: Sequence[object]
    metrics: Mapping[str, object]
    data: Mapping[str, object]
    community_id: str | None
    quoted_id: str | None
    """What it quotes or retweets."""
    quoted: Document
    """The provider's object for that tweet. It may be a stub."""
    title: object = None
    """Of an article."""
    hides_quote: bool = False
    """It is a quote, but the reply does not say of what."""

    def result(self) -> Result:
        row = rows.content(
            NAME,
            self.id,
            "tweet",
            url=f"https://x.com/{self.author.fields.get('handle', 'i')}/status/{self.id}",
            title=self.title,
            body=self.text,
            published_at=self.created_at,
            creator=self.author,
            quoted_key=self.quoted_id,
            venue_key=self.community_id and community_key(self.community_id),
            outbound_urls=self.links or urls_in_text(self.text),
            media_urls=self.media,
            metrics=self.metrics,
            data=self.data,
        )
        quotes = (FollowUp(Target("x_tweet", self.quoted_id), deeper=True),) if self.quoted_id else ()
        return Result(Status.OK, rows=(row, self.author), follow_ups=quotes)


def embedded_in(tweet: Tweet, read: Callable[[Document], Tweet | None]) -> Extras:
    """The quoted tweets and the authors that came in full with a tweet. `read` gives None for a stub."""
    extras = as_profile(tweet.author)
    # A nested tweet whose own quote was cut off would end its chain early for everyone who links it.
    while (quoted := read(tweet.quoted)) and not quoted.hides_quote:
        extras[Target("x_tweet", quoted.id)] = quoted.result()
        extras |= as_profile(quoted.author)
        tweet = quoted
    return extras


def as_profile(account: Row) -> Extras:
    """An embedded user answers its profile only if it came with its bio and its website, which providers leave out."""
    if account.fields.keys() >= {"handle", "bio", "outbound_urls"}:
        return {profile_target(account.fields["handle"]): Result(Status.OK, rows=(account,))}
    return {}


def keep(call: Call, extras: Extras) -> None:
    for target, result in extras.items():
        call.also(target, result)
