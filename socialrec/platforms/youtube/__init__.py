"""YouTube: videos and channels, from its Data API."""

from socialrec.platforms.contract import Platform, Role, client_providers
from socialrec.platforms.youtube import urls

PLATFORM = Platform(
    name=urls.NAME,
    label="YouTube",
    hosts=urls.HOSTS,
    canonical=urls.canonical,
    classify=urls.classify,
    roles={"youtube_video": Role.POST, "youtube_channel": Role.PROFILE},
    account_by_id="youtube_channel",
    keys=("youtube_api_key",),
    providers=client_providers(__name__),
)
