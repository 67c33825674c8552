"""The parts of a query or a fragment that say how a visitor came, not which page it is."""

import re

_NAMES = """
    _branch_match_id _branch_referrer _ga _gl _hsenc _hsmi _rdc _rdr at_bbc_team at_campaign at_campaign_type
    at_format at_link_id at_link_origin at_link_type at_medium at_ptr_name dclid echobox epik fbclid
    gad_campaignid gad_source gbraid gclid gclsrc guccounter guce_referrer guce_referrer_sig igsh igshid
    li_fat_id mc_cid mc_eid mibextid mkt_tok msclkid ns_campaign ns_mchannel ns_source ocid rdt_cid ref_src
    ref_url srsltid ttclid twclid wbraid xtor yclid
"""
_TRACKING = frozenset(_NAMES.split())
_TRACKING_PREFIXES = ("utm_", "__cf_chl_")
_SIGNED = re.compile(
    r"(?:^|&)(?:(?:[\w-]{0,20}signature\w{0,2}|sig|hmac)=|(?:s|hm)=[0-9a-f]{32}|oh=[\w-]{20})", re.IGNORECASE
)
# A route (`/a`, `!a`), a state (`a=1`) or a key (long, with digits and both cases) selects what a page shows.
_SELECTS = re.compile(r"[/!].|[^/=]+[/=]|(?=\D*\d)(?=[^a-z]*[a-z])(?=[^A-Z]*[A-Z])[\w-]{20}")
_HIGHLIGHT = ":~:"


def without_tracking(query: str, also: frozenset[str] = frozenset()) -> str:
    """What remains keeps its order and its spelling. A signed query is left whole."""
    if not query:
        return query
    pairs = query.split("&")
    kept = [
        pair
        for pair in pairs
        if pair
        and (name := pair.partition("=")[0].lower()) not in _TRACKING
        and name not in also
        and not name.startswith(_TRACKING_PREFIXES)
    ]
    return query if len(kept) == len(pairs) or _SIGNED.search(query) else "&".join(kept)


def only_params(query: str, names: tuple[str, ...]) -> str:
    """The first parameter of each of these names, in this order."""
    pairs = {pair.partition("=")[0]: pair for pair in reversed(query.split("&"))}
    return "&".join([pairs[name] for name in names if name in pairs])


def without_anchor(fragment: str) -> str:
    """Nothing, if the fragment is only a place on the page."""
    if not fragment:
        return fragment
    fragment = without_tracking(fragment.partition(_HIGHLIGHT)[0])
    return fragment if _SELECTS.match(fragment) else ""
