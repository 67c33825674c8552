"""Each shape of URL gets its canonical form, kind and key."""

import json
from pathlib import Path

import pytest

from socialrec.platforms.images import canonical_image, fingerprints
from socialrec.platforms.links import classify, classify_raw, to_canonical, urls_in_field
from tests.support.shared import shared_file

LINES = Path(__file__).with_name("cases.txt").read_text(encoding="utf-8").splitlines()
CASES = [line for line in LINES if line and not line.startswith("#")]


def shared_rows(name):
    with shared_file(f"corpus/{name}").open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


@pytest.mark.parametrize("case", CASES)
def test_a_typed_url_has_its_canonical_form_kind_and_key(case):
    escaped, canonical, kind, key = [*case.split(" -> "), None, None][:4]
    raw = escaped.encode("ascii", "backslashreplace").decode("unicode_escape")

    url = to_canonical(raw)

    assert url == {"=": raw, "junk": None}.get(canonical, canonical)
    if url:
        assert (classify(url).kind, classify(url).key) == (kind, key)


def test_every_labelled_case_of_the_corpus_is_classified_as_labelled():
    wrong = []
    for case in shared_rows("url-cases.jsonl"):
        link = classify_raw(case["raw"])
        found = (link.platform, link.kind, link.key) if link else (None, None, None)
        if found != (case["platform"], case["kind"], case["key"]):
            wrong.append((case["raw"], found))
    assert wrong == []


def test_every_real_value_gives_fixed_points_that_can_be_classified():
    tokens = shared_rows("tokens.jsonl")
    fields = {(name, token[name] or "") for token in tokens for name in ("twitter", "telegram", "website")}
    urls = {url for name, raw in fields for url in urls_in_field(name, raw)}

    assert len(urls) > 15_000
    assert [url for url in urls if to_canonical(url) != url or classify(url).url != url] == []


def test_every_real_image_has_a_canonical_url_and_a_fingerprint():
    for raw in {token["image"] for token in shared_rows("tokens.jsonl") if token["image"]}:
        image = canonical_image(raw)
        assert canonical_image(image) == image
        assert fingerprints(image)
