"""GitHub: repositories and their owners, from its REST API."""

from socialrec.platforms.contract import Platform, Role, client_providers
from socialrec.platforms.github import urls

PLATFORM = Platform(
    name=urls.NAME,
    label="GitHub",
    hosts=urls.HOSTS,
    canonical=urls.canonical,
    classify=urls.classify,
    roles={"github_repo": Role.POST, "github_owner": Role.PROFILE},
    keys=("github_token",),
    providers=client_providers(__name__),
)
