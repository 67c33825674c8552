"""A token's image: its canonical URL, and fingerprints that hold across gateways. Nothing is fetched."""

import base64
import re
from urllib.parse import unquote

from socialrec import base58
from socialrec.platforms.links import to_canonical
from socialrec.urls import MAX_URL_LENGTH

_CID = rf"Qm[{base58.DIGITS}]{{44}}|baf[a-z2-7]{{49,110}}"
_FILE = r"(?P<file>/[^?#]*)?"
_ARWEAVE_HOSTS = r"(?:[\w-]+\.)*(?:arweave\.(?:net|dev|org)|ar-io\.(?:net|dev)|irys\.xyz|permagate\.io)"

_STORED = re.compile(rf"(?:https?://)?(?:(?i:ipfs://)|/?(?=ipfs/|Qm|baf))(?:ipfs/)?(?P<id>{_CID}){_FILE}(?:[?#].*)?")
_PERMANENT = re.compile(rf"(?:https?://)?(?i:ar)://(?P<id>[\w-]{{43}}){_FILE}(?:[?#].*)?", re.ASCII)
_IDS = (
    ("ipfs", re.compile(rf"(?:/|[?&](?:ipfs|cid)=)(?P<id>{_CID})(?:\.ipfs[\w.-]+|(?![\w-])){_FILE}")),
    (
        "arweave",
        re.compile(rf"^(?:ar:/|https?://{_ARWEAVE_HOSTS}(?:/raw)?)/(?P<id>[\w-]{{43,44}})(?![\w-]){_FILE}"),
    ),
)
_X_MEDIA = re.compile(
    r"https?://(?:pbs|video)\.twimg\.com/"
    r"(?:(?:media|tweet_video(?:_thumb)?)/([\w-]+)|(?:profile_images|card_img|\w+_video(?:_thumb)?)/(\d+)/)"
)
# A proxy names the original in a parameter, or in its path, where Discord's writes `https/` for `https://`.
_IN_QUERY = re.compile(r"[?&](?:url|uri|u|src|source|image|img|imgurl)=([^&#]+)")
_IN_PATH = re.compile(r"/(https?)(?::/+|%3[Aa]%2[Ff]%2[Ff]|/)([\w-]+\.[^?#]+)")
_MAX_PROXIES = 4
_DAG_PB_V1 = b"\x01\x70"
_DAG_PB_V1_LENGTH = 59


def canonical_image(raw: str) -> str | None:
    """Like `to_canonical`, but `ipfs://` and `ar://` URLs and a bare content id are images too."""
    raw = raw.strip()
    if raw.count("://") < 2:
        raw = raw.replace(" ", "%20")  # It is a part of a file's name, not the end of the URL.
    if len(raw) > MAX_URL_LENGTH:
        return None
    for scheme, pattern in (("ipfs", _STORED), ("ar", _PERMANENT)):
        if raw.isprintable() and (found := pattern.fullmatch(raw)):
            return f"{scheme}://{found['id']}{_file(found)}"
    return to_canonical(raw)


def fingerprints(image: str) -> tuple[str, ...]:
    """For a canonical image URL. Two tokens have the same image when they share a fingerprint."""
    for _ in range(_MAX_PROXIES):
        original = _behind_proxy(image)
        if original is None:
            break
        image = original
    for kind, pattern in _IDS:
        if found := pattern.search(image):
            return tuple(f"{kind}:{spelling}{_file(found)}" for spelling in _spellings(found["id"]))
    if media := _X_MEDIA.match(image):
        return (f"x:{media[1] or media[2]}",)
    return (image,)


def _file(found: re.Match[str]) -> str:
    """An id can name a folder, whose files are different images."""
    return (found["file"] or "").rstrip("/")


def _behind_proxy(image: str) -> str | None:
    if (parameter := _IN_QUERY.search(image)) and "/" in (value := unquote(parameter[1])):
        return canonical_image(value)
    if path := _IN_PATH.search(image, len("https://")):
        return canonical_image(f"{path[1]}://{unquote(path[2])}")
    return None


def _spellings(content_id: str) -> tuple[str, ...]:
    """A subdomain gateway writes `Qm…` as `bafybei…`, so the latter also gets its older spelling."""
    if not content_id.startswith("bafybei") or len(content_id) != _DAG_PB_V1_LENGTH:
        return (content_id,)
    return content_id, base58.encode(base64.b32decode(content_id[1:].upper() + "======").removeprefix(_DAG_PB_V1))
