"""GitHub's REST API: repositories and their owners."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from socialrec.sandbox.facts import GitHubUser, Repo
from socialrec.sandbox.invent import DAY, Dice, iso
from socialrec.sandbox.limits import Quota
from socialrec.sandbox.provider import Errand, Provider, bearer, phrase
from socialrec.sandbox.wire import Reply, Request, json_reply, text_reply
from socialrec.sandbox.world import Profile, given

_DOCS = "https://docs.github.com/rest"
_RENAMED = "-next"
_BLOCKS = {"suspended": (451, "dmca"), "refused": (403, "tos")}


class GitHub(Provider):
    name = "github"
    hosts = ("api.github.com",)

    def read(self, request: Request) -> Errand:
        answer: Callable[[Request, str], Reply]
        match request.path.lower().strip("/").split("/"):
            case ["repos", owner, name]:
                answer, kind, key = self._repo, "github_repo", f"{owner}/{name}"
            case ["repositories", number] if known := self.world.recall(Repo, number):
                answer, kind, key = self._repo, "github_repo", known
            case ["users", key]:
                answer, kind = self._user, "github_owner"
            case ["rate_limit"]:
                return Errand(partial(self._rate_limit, request), is_call=False)
            case _:
                return self.unknown_path(request)
        return Errand(lambda: answer(request, key).with_headers(self._headers(request)), kind, [key], ("id",))

    def key(self, request: Request) -> str | None:
        return bearer(request)

    def deny(self, request: Request) -> Reply | None:
        if request.headers.get("user-agent"):
            return None
        return text_reply("Request forbidden by administrative rules. Send a User-Agent header.", 403)

    def throttle(self, request: Request) -> Reply | None:
        free = request.path == "/rate_limit"
        return None if free or self._quota(request).admits(request.at) else self.error(request, 403)

    def error(self, request: Request, status: int, detail: str | None = None) -> Reply:
        """403 is the primary rate limit, and 429 the secondary one."""
        message = {
            401: "Bad credentials",
            403: "API rate limit exceeded for 203.0.113.7.",
            429: "You have exceeded a secondary rate limit. Please wait a few minutes.",
        }.get(status, detail or phrase(status))
        headers = self._headers(request)
        if status == 403:
            headers["x-ratelimit-remaining"] = 0
        body = {"message": message, "documentation_url": _DOCS, "status": str(status)}
        return json_reply(body, status).with_headers(headers)

    def _quota(self, request: Request) -> Quota:
        token = self.key(request)
        return self.quota(token or "", 5000 if token else 60, 3600)

    def _state(self, request: Request) -> dict[str, int]:
        quota = self._quota(request)
        remaining = quota.remaining(request.at)
        reset = quota.resets_at if request.retry_after is None else request.at + request.retry_after
        return {"limit": quota.size, "remaining": remaining, "used": quota.used, "reset": math.ceil(reset)}

    def _headers(self, request: Request) -> dict[str, object]:
        return {f"x-ratelimit-{name}": value for name, value in {**self._state(request), "resource": "core"}.items()}

    def _rate_limit(self, request: Request) -> Reply:
        state = self._state(request)
        return json_reply({"resources": {"core": state}, "rate": state}).with_headers(self._headers(request))

    def _find_owner(self, login: str) -> tuple[GitHubUser, Profile]:
        user = self.world.find(GitHubUser, login, lambda key, dice: GitHubUser(key, organization=dice.percent(30)))
        return user, self.world.profile(user, lambda dice: str(1 + dice.below(2 * 10**9)))

    def _user(self, request: Request, login: str) -> Reply:
        user, profile = self._find_owner(login)
        if user.state != "alive":
            return self.error(request, 404)
        details = {
            "name": profile.name,
            "company": None,
            "blog": profile.link,
            "location": None,
            "email": None,
            "bio": profile.bio,
            "twitter_username": None,
            "public_repos": profile.posts,
            "public_gists": 0,
            "followers": profile.followers,
            "following": profile.following,
            "created_at": iso(profile.created),
            "updated_at": iso(profile.created + DAY),
        }
        return json_reply(_owner(user, profile) | details)

    def _identify(self, key: str) -> tuple[int, Dice]:
        dice = self.world.dice("repo", key)
        number = 1 + dice.below(2 * 10**9)
        self.world.remember(Repo, str(number), key)
        return number, dice

    def _repo(self, request: Request, key: str) -> Reply:
        repo = self.world.find(Repo, key, _varied)
        user, owner = self._find_owner(key.partition("/")[0])
        if repo.renamed_to and user.state == "alive":
            self.world.assume(Repo(repo.renamed_to))
            address = f"api.github.com/repositories/{self._identify(repo.renamed_to.lower())[0]}"
            moved = json_reply({"message": "Moved Permanently", "url": f"https://{address}"}, 301)
            moved.next_hop = address
            return moved.with_headers({"Location": f"https://{address}"})
        number, dice = self._identify(key)
        created = dice.past(5)
        if repo.state in _BLOCKS:
            status, reason = _BLOCKS[repo.state]
            block = {"reason": reason, "created_at": iso(created)}
            return json_reply({"message": "Repository access blocked", "block": block}, status)
        if repo.state != "alive" or user.state != "alive":
            return self.error(request, 404)
        stars = given(repo.stars, self.world.counter(dice, 4))
        return json_reply(
            {
                "id": number,
                "node_id": f"R_{number}",
                "name": repo.id.partition("/")[2],
                "full_name": repo.id,
                "private": False,
                "owner": _owner(user, owner),
                "html_url": f"https://github.com/{repo.id}",
                "description": given(repo.description, dice.sentence()),
                "fork": False,
                "url": f"https://api.github.com/repos/{repo.id}",
                "created_at": iso(created),
                "updated_at": iso(created + 2 * DAY),
                "pushed_at": iso(created + DAY),
                "homepage": given(repo.homepage, owner.link),
                "size": dice.count(5),
                "stargazers_count": stars,
                "watchers_count": stars,
                "language": dice.pick(("Python", "Rust", "TypeScript", None)),
                "forks_count": stars // 6,
                "archived": False,
                "disabled": False,
                "open_issues_count": stars // 20,
                "license": {"key": "mit", "name": "MIT License", "spdx_id": "MIT"},
                "is_template": False,
                "topics": [],
                "watchers": stars,
                "default_branch": "main",
                "subscribers_count": stars // 30,
            }
        )


def _varied(key: str, dice: Dice) -> Repo:
    return Repo(key, renamed_to=key + _RENAMED if dice.percent(5) else None)


def _owner(user: GitHubUser, profile: Profile) -> dict[str, Any]:
    return {
        "login": profile.handle,
        "id": int(profile.id),
        "node_id": f"U_{profile.id}",
        "avatar_url": f"https://avatars.githubusercontent.com/u/{profile.id}?v=4",
        "url": f"https://api.github.com/users/{profile.handle}",
        "html_url": f"https://github.com/{profile.handle}",
        "type": "Organization" if user.organization else "User",
        "site_admin": False,
    }
