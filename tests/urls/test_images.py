from urllib.parse import quote

import pytest

from socialrec.platforms.images import canonical_image, fingerprints

# One content id in both of its spellings.
CID = "QmbWqxBEKC3P8tqsKc98xmWNzrzDtRLMiMPL8wBuTGsMnR"
CID_V1 = "bafybeigdyrzt5sfp7udm7hu76uh7y26nf3efuylqabf3oclgtqy55fbzdi"
ARWEAVE = "Ab-_" + "c" * 39


def prints(raw):
    return fingerprints(canonical_image(raw))


@pytest.mark.parametrize(
    "raw",
    [
        CID,
        f"ipfs://{CID}",
        f"ipfs://ipfs/{CID}/",
        f"https://gateway.example/ipfs/{CID}?img-width=256",
        f"https://cache.example/data/{CID}",
        f"https://proxy.example/?w=9&url={quote(f'https://ipfs.io/ipfs/{CID}', safe='')}",
        f"https://proxy.example/https://ipfs.io/ipfs/{CID}",
        f"https://proxy.example/cdn-cgi/image/w=9/https://ipfs.io/ipfs/{CID}",
    ],
)
def test_an_ipfs_image_has_one_fingerprint_whatever_the_gateway(raw):
    assert prints(raw) == (f"ipfs:{CID}",)


def test_a_subdomain_gateways_spelling_also_matches_the_older_one():
    assert prints(f"https://{CID_V1}.ipfs.dweb.link/") == (f"ipfs:{CID_V1}", f"ipfs:{CID}")


def test_files_in_one_ipfs_folder_are_different_images():
    assert prints(f"ipfs://{CID}/1.png") == prints(f"https://ipfs.io/ipfs/{CID}/1.png")
    assert prints(f"ipfs://{CID}/1.png") != prints(f"ipfs://{CID}/2.png")


@pytest.mark.parametrize(
    "start", ["ar://", "https://arweave.net/", "https://abc.arweave.net/", "https://gateway.irys.xyz/"]
)
def test_an_arweave_image_is_known_by_its_id(start):
    assert prints(f"{start}{ARWEAVE}?ext=png") == (f"arweave:{ARWEAVE}",)


@pytest.mark.parametrize(
    ("raw", "media_id"),
    [
        ("https://pbs.twimg.com/media/Gab-1.jpg:large", "Gab-1"),
        ("https://pbs.twimg.com/media/Gab-1?format=png&name=small", "Gab-1"),
        ("https://images.example/external/abc/https/pbs.twimg.com/media/Gab-1.jpg?width=9", "Gab-1"),
        ("https://pbs.twimg.com/profile_images/123/a_400x400.jpg", "123"),
    ],
)
def test_an_x_image_is_known_by_its_media_id_at_any_size(raw, media_id):
    assert prints(raw) == (f"x:{media_id}",)


def test_any_other_image_is_known_by_its_canonical_url_even_behind_a_proxy():
    url = f"https://cdn.example/{ARWEAVE}/my%20otter.png"
    assert prints(url.replace("%20", " ") + "?utm_source=a") == (url,)
    assert prints(f"https://proxy.example/?url={quote(url, safe='')}") == (url,)


@pytest.mark.parametrize("raw", ["", "none", "ipfs://", "ipfs://undefined", "data:image/png;base64,AAAA"])
def test_junk_is_no_image(raw):
    assert canonical_image(raw) is None
