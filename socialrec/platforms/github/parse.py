"""From a reply of GitHub's REST API to a result. None means that the reply has no identity."""

from socialrec.model import FollowUp, Result, Status, Target
from socialrec.platforms import rows
from socialrec.platforms.links import urls_in_text
from socialrec.platforms.replies import NOT_FOUND, flag, list_at, numeric_id, object_at, string_at


def read_repo(reply: object) -> Result | None:
    repo = object_at(reply)
    key = numeric_id(repo.get("id"))
    if key is None:
        return None
    if repo.get("private"):  # A stranger's link must not publish what only our token can see.
        return NOT_FOUND
    login = string_at(repo, "owner", "login")
    owner_key = numeric_id(object_at(repo, "owner").get("id"))
    owner = None
    if owner_key:
        owner = rows.account("gh", owner_key, handle=login, avatar_url=string_at(repo, "owner", "avatar_url"))
    content = rows.content(
        "gh",
        key,
        "repo",
        url=repo.get("html_url"),
        title=repo.get("full_name"),
        body=rows.said(repo, "description"),
        published_at=repo.get("created_at"),
        creator=owner,
        outbound_urls=[repo.get("homepage"), *urls_in_text(string_at(repo, "description"))],
        metrics={
            "stars": repo.get("stargazers_count"),
            "forks": repo.get("forks_count"),
            "watchers": repo.get("subscribers_count"),  # `watchers_count` is a copy of the stars.
            "open_issues": repo.get("open_issues_count"),
        },
        data={
            "language": string_at(repo, "language"),
            "topics": list_at(repo, "topics") or None,
            "license": string_at(repo, "license", "spdx_id"),
            "pushed_at": rows.when(repo.get("pushed_at")),
            "fork": flag(repo.get("fork")),
            "parent": string_at(repo, "parent", "full_name"),
            "archived": flag(repo.get("archived")),
        },
    )
    if owner is None:
        return Result(Status.OK, rows=(content,))
    follow_ups = (FollowUp(Target("github_owner", login.lower()), expect=owner.id),) if login else ()
    return Result(Status.OK, rows=(content, owner), follow_ups=follow_ups)


def read_owner(reply: object) -> Result | None:
    user = object_at(reply)
    key = numeric_id(user.get("id"))
    if key is None:
        return None
    x_handle = string_at(user, "twitter_username")
    x_url = f"https://x.com/{x_handle}" if x_handle else None
    account = rows.account(
        "gh",
        key,
        handle=user.get("login"),
        name=rows.said(user, "name"),
        bio=rows.said(user, "bio"),
        avatar_url=user.get("avatar_url"),
        created_at=user.get("created_at"),
        outbound_urls=[user.get("blog"), x_url, *urls_in_text(string_at(user, "bio"))],
        metrics={
            "followers": user.get("followers"),
            "following": user.get("following"),
            "repos": user.get("public_repos"),
        },
        data={name: string_at(user, name) or rows.said(user, name) for name in ("type", "company", "location")},
    )
    return Result(Status.OK, rows=(account,))
