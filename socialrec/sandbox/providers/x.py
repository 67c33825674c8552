"""The X that both twitterapi.io and FxTwitter show."""

import time

from socialrec.sandbox.facts import Tweet, XUser
from socialrec.sandbox.invent import Dice, snowflake, snowflake_time
from socialrec.sandbox.world import Profile, Story, World


def is_id(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) <= 20


def find_tweet(world: World, tweet_id: str) -> Tweet:
    return world.find(Tweet, tweet_id, _varied_tweet) if is_id(tweet_id) else Tweet(tweet_id, state="gone")


def find_user(world: World, handle: str) -> XUser:
    return world.find(XUser, handle.lower(), lambda key, dice: XUser(key, embedded_bio=dice.percent(80)))


def find_user_by_id(world: World, user_id: str) -> XUser:
    user = find_user(world, world.handle_of(XUser, user_id))
    resold = user.state != "gone" and profile_of(world, user).id != user_id
    return XUser(user.id, state="gone") if resold or world.hides(user_id) else user


def story_of(world: World, tweet: Tweet) -> Story:
    return world.story(tweet, snowflake_time(tweet.id))


def profile_of(world: World, user: XUser) -> Profile:
    return world.profile(user, lambda dice: snowflake(dice, dice.past()))


def article_id(world: World, tweet: Tweet) -> str:
    return snowflake(world.dice("article", tweet.id), snowflake_time(tweet.id))


def article_url(world: World, tweet: Tweet) -> str:
    return f"https://x.com/i/article/{article_id(world, tweet)}"


def x_date(seconds: int) -> str:
    return time.strftime("%a %b %d %H:%M:%S +0000 %Y", time.gmtime(seconds))


def avatar(profile: Profile, size: str) -> str:
    return f"https://pbs.twimg.com/profile_images/{profile.id}/avatar_{size}.jpg"


def banner(profile: Profile) -> str:
    return f"https://pbs.twimg.com/profile_banners/{profile.id}/{profile.created}"


def wrapped(url: str) -> str:
    """How X writes a link in a text."""
    return f"https://t.co/{Dice(0, 't.co', url).code(10)}"


def display(url: str) -> str:
    return url.partition("://")[2].removesuffix("/")


def _varied_tweet(tweet_id: str, dice: Dice) -> Tweet:
    earlier = snowflake_time(tweet_id) - 60 - dice.count(6)
    return Tweet(
        tweet_id,
        quotes=snowflake(dice, earlier) if dice.percent(12) else None,
        links=(f"https://{dice.domain()}/",) if dice.percent(15) else (),
        photo=f"https://pbs.twimg.com/media/G{dice.code(14)}.jpg" if dice.percent(35) else None,
    )
