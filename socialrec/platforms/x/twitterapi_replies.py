"""Reads the replies of twitterapi.io."""

import re
from collections.abc import Sequence
from xml.sax.saxutils import unescape

from socialrec.model import Document, FollowUp, Result, Row, Status, Target
from socialrec.platforms import rows
from socialrec.platforms.links import urls_in_text
from socialrec.platforms.replies import (
    NOT_FOUND,
    dig,
    flag,
    invalid,
    list_at,
    match_batch,
    numeric_id,
    object_at,
    string_at,
)
from socialrec.platforms.x.objects import (
    Extras,
    Tweet,
    as_profile,
    community_key,
    embedded_in,
    handle_of,
    profile_result,
    profile_target,
    user_row,
)
from socialrec.platforms.x.urls import NAME

_SHORT_LINK = re.compile(r"https?://t\.co/[A-Za-z0-9]+")
_STORED_OF_A_CREATOR = {"bio", "created_at"}


def read_tweets(targets: Sequence[Target], items: list[object], body: bytes) -> tuple[dict[Target, Result], Extras]:
    """An id that is left out is deleted, protected or by a suspended author: the reply does not say which."""
    extras: Extras = {}

    def read(item: Document) -> Result:
        tweet = _tweet(item)
        if tweet is None:
            return invalid("no_author", body)
        extras.update(embedded_in(tweet, _tweet))
        return tweet.result()

    results = match_batch(targets, items, body, key_of=lambda item: numeric_id(item.get("id")), read=read)
    return results, {target: result for target, result in extras.items() if target not in results}


def read_profile(target: Target, reply: object, body: bytes) -> Result:
    """By handle or by id."""
    if dig(reply, "users") == []:
        return NOT_FOUND
    user = object_at(reply, "data") or object_at(next(iter(list_at(reply, "users")), None))
    if user.get("unavailable"):
        if string_at(user, "unavailableReason").lower() == "suspended":
            return Result(Status.SUSPENDED)
        return Result(Status.NOT_FOUND, "unavailable")
    return profile_result(target, _user(user, embedded=False), body)


def read_community(target: Target, reply: object, body: bytes) -> tuple[Result, Extras]:
    community = object_at(reply, "community_info")
    if not community:
        is_answer = dig(reply, "status") == "success" and not dig(reply, "community_info")
        return NOT_FOUND if is_answer else invalid("no_community", body), {}
    if numeric_id(community.get("id")) != target.key:
        return invalid("no_id", body), {}
    user = object_at(community, "creator")
    creator = _user(user)
    description = string_at(community, "description")
    venue = rows.venue(
        NAME,
        community_key(target.key),
        "community",
        url=f"https://x.com/i/communities/{target.key}",
        title=community.get("name"),
        description=rows.said(community, "description"),
        created_at=_seconds(community.get("created_at")),
        creator=creator,
        outbound_urls=urls_in_text(description),
        metrics={"members": community.get("member_count"), "moderators": community.get("moderator_count")},
        data={
            "join_policy": rows.text(community.get("join_policy")),
            "topic": rows.text(dig(community, "primary_topic", "name")),
            "banner_url": rows.text(community.get("banner_url")),
        },
    )
    if creator and _is_full(creator):
        return Result(Status.OK, rows=(venue, creator)), as_profile(creator)
    handle = handle_of(_either(user, "userName", "screen_name"))
    follow_ups = (FollowUp(profile_target(handle), expect=creator.id if creator else None),) if handle else ()
    return Result(Status.OK, rows=(venue, creator) if creator else (venue,), follow_ups=follow_ups), {}


def _is_full(account: Row) -> bool:
    fields = account.fields
    return fields.keys() >= _STORED_OF_A_CREATOR and fields["metrics_latest"]["followers"] is not None


def _seconds(time: object) -> object:
    """The format of a community's date is undocumented. X itself gives it in milliseconds."""
    number = rows.count(time)
    if number is None:
        return time
    return number / 1000 if number > 10**11 else number


def _tweet(item: Document) -> Tweet | None:
    id, author = numeric_id(item.get("id")), _user(object_at(item, "author"))
    if not (id and author):
        return None
    retweeted = object_at(item, "retweeted_tweet")
    quoted = retweeted or object_at(item, "quoted_tweet")
    quoted_id = numeric_id(quoted.get("id"))
    links = list_at(item, "entities", "urls")
    media = list_at(item, "extendedEntities", "media")
    return Tweet(
        id=id,
        author=author,
        text=unescape(_expand(string_at(item, "text"), links, media)),
        created_at=item.get("createdAt"),
        links=[dig(link, "expanded_url") for link in links],
        media=[url for one in media for url in (dig(one, "media_url_https"), _best_video(one))],
        metrics={
            "likes": item.get("likeCount"),
            "replies": item.get("replyCount"),
            "reposts": item.get("retweetCount"),
            "quotes": item.get("quoteCount"),
            "views": item.get("viewCount"),
            "bookmarks": item.get("bookmarkCount"),
        },
        data={
            "lang": rows.text(item.get("lang")),
            "reply_to": numeric_id(item.get("inReplyToId")),
            "retweet": True if retweeted else None,
        },
        community_id=numeric_id(dig(item, "communityInfo", "id")),
        quoted_id=quoted_id,
        quoted=quoted,
        hides_quote=not quoted_id and (item.get("isQuote") is True or item.get("quoted_tweet") is not None),
    )


def _best_video(media: object) -> object:
    variants = list_at(media, "video_info", "variants")
    return dig(max(variants, key=lambda one: rows.count(dig(one, "bitrate")) or 0, default=None), "url")


def _expand(text: str, links: Sequence[object], media: Sequence[object] = ()) -> str:
    """The text as X shows it: with its links written out, and without those to its own media."""
    if not (links or media):
        return text
    written = {string_at(one, "url"): "" for one in media}
    written |= {string_at(link, "url"): url for link in links if (url := string_at(link, "expanded_url"))}
    return _SHORT_LINK.sub(lambda found: written.get(found[0], found[0]), text)


def _user(user: Document, *, embedded: bool = True) -> Row | None:
    """The bio of an embedded user is often blanked, so there an empty one is not believed."""
    id = numeric_id(user.get("id"))
    if not id:
        return None
    entities = object_at(user, "profile_bio", "entities") or object_at(user, "entities")
    bio = (string_at(user, "description") or string_at(user, "profile_bio", "description")).strip()
    websites = [dig(link, "expanded_url") for link in list_at(entities, "url", "urls")]
    return user_row(
        id,
        handle=_either(user, "userName", "screen_name"),
        name=user.get("name"),
        bio=_expand(bio, list_at(entities, "description", "urls"))
        or (None if embedded else rows.said(user, "description")),
        websites=websites if "entities" in user or "profile_bio" in user else None,
        avatar_url=_either(user, "profilePicture", "profile_image_url_https"),
        created_at=_either(user, "createdAt", "created_at"),
        followers=_either(user, "followers", "followers_count"),
        following=user.get("following_count", user.get("following")),
        posts=_either(user, "statusesCount", "statuses_count"),
        data={
            "verified": bool(string_at(user, "verifiedType")) or flag(user.get("isBlueVerified")),
            "verified_type": string_at(user, "verifiedType").lower() or rows.said(user, "verifiedType"),
            "protected": flag(user.get("protected")),
            "location": rows.text(user.get("location")) or (None if embedded else rows.said(user, "location")),
        },
    )


def _either(user: Document, name: str, other_spelling: str) -> object:
    """A community's creator has been seen with snake_case names."""
    return user.get(name, user.get(other_spelling))
