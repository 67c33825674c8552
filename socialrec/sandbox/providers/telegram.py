"""t.me: the feed of a channel, and the card of any name."""

from functools import partial
from html import escape

from socialrec.sandbox.facts import ChatKind, TelegramChat
from socialrec.sandbox.invent import DAY, Dice, iso
from socialrec.sandbox.provider import Errand, Provider
from socialrec.sandbox.wire import Reply, Request, redirect, text_reply
from socialrec.sandbox.world import Profile

_KINDS: tuple[ChatKind, ...] = (*("channel",) * 14, *("group",) * 7, "restricted_channel", "bot", "user")
_GUARDS = ("safeguard",) * 6 + ("delugebuybot", "safeguard_verify_gate_bot", "safeguardd_bot")
_INVITATION = "Click below to verify you&#39;re human"
_LOGO = "https://telegram.org/img/t_logo_2x.png"
_HOME = "//telegram.org/"
_EMOJI = (
    '<tg-emoji emoji-id="5368324170671202286"><i class="emoji" '
    "style=\"background-image:url('//telegram.org/img/emoji/40/F09F9A80.png')\"><b>🚀</b></i></tg-emoji>"
)


class Telegram(Provider):
    name = "telegram"
    hosts = ("t.me", "telegram.me", "telegram.dog")
    per_second = 1

    def read(self, request: Request) -> Errand:
        match request.path.strip("/").split("/"):
            case ["s", name, *_]:
                answer = self._feed
            case [name, *_]:
                answer = self._card
        return Errand(partial(answer, name), "tg_channel", [name.lower()], ("tgme",))

    def _find(self, name: str) -> tuple[TelegramChat, Profile]:
        chat = self.world.find(TelegramChat, name.lower(), _varied)
        return chat, self.world.profile(chat, lambda dice: str(10**9 + dice.below(10**9)))

    def _feed(self, name: str) -> Reply:
        chat, profile = self._find(name)
        if chat.kind == "reserved":
            return redirect(_HOME, 302)
        if chat.state != "alive" or chat.kind != "channel":
            return redirect(f"https://t.me/{name}", 302, next_hop=f"t.me/{name}")
        name, title = escape(profile.handle), escape(profile.name)
        dice = self.world.dice("feed", chat.key)
        if chat.guard_bot:
            texts = ["Channel created", f"{title} is being protected by @Safeguard<br/><br/>{_INVITATION}"]
        elif chat.posts is None:
            texts = [dice.sentence() for _ in range(6 + dice.below(15))]
        else:
            texts = [_markup(text) for text in chat.posts]
        texts = [text + _EMOJI * chat.custom_emoji for text in texts]
        views = _abbreviated(profile.followers // 3)
        posts = [
            _post(name, title, number, text, views, profile.created + number * DAY, "")
            for number, text in enumerate(texts, 1)
        ]
        if chat.guard_bot:
            button = _button(f"http://t.me/{escape(chat.guard_bot)}?start=-100{profile.id}")
            posts[-1] = _post(name, title, 7, texts[-1], views, profile.created + 600, button)
        return text_reply(_feed_page(name, title, profile, "".join(posts)))

    def _card(self, name: str) -> Reply:
        chat, profile = self._find(name)
        if chat.state != "alive":
            return text_reply(_bare_card(escape(name), "contact", "Send Message"))
        if chat.kind == "hidden_channel":
            return text_reply(_bare_card(escape(name), "view posts by", "View in Telegram"))
        if chat.kind == "reserved":
            return redirect(_HOME, 302)
        name, title, count = escape(profile.handle), escape(profile.name), _grouped(profile.followers)
        verb, button, extras = {
            "group": (
                "View",
                "View in Telegram",
                [f"{count} members, {_grouped(profile.followers // 9)} online"],
            ),
            "bot": ("Launch", "Start Bot", [f"\n  @{name}\n", f"{count} monthly users"]),
            "user": ("Contact", "Send Message", [f"\n  @{name}\n"]),
        }.get(chat.kind, ("View", "View in Telegram", [f"{count} subscribers"]))
        extra = "".join(f'<div class="tgme_page_extra">{line}</div>\n' for line in extras)
        about = _about(profile, "tgme_page_description " if chat.kind == "bot" else "tgme_page_description")
        link = f'<a class="tgme_page_context_link" href="/s/{name}">Preview channel</a>'
        preview = f'<div class="tgme_page_context_link_wrap">{link}</div>'
        body = f"""<div class="tgme_page_photo"><a href="tg://resolve?domain={name}">\
<img class="tgme_page_photo_image" src="{_photo(profile)}"></a></div>
<div class="tgme_page_title" dir="auto">\n  <span dir="auto">{title}</span>\n</div>
{extra}{about}
{_action(name, button)}
{preview if chat.kind.endswith("channel") else ""}"""
        head = _head(f"Telegram: {verb} @{name}", title, _photo(profile), profile.bio)
        return text_reply(_card_page(head, body))


def _varied(name: str, dice: Dice) -> TelegramChat:
    kind = dice.pick(_KINDS)
    is_portal = kind == "channel" and dice.percent(90 if "portal" in name else 35)
    return TelegramChat(name, kind=kind, guard_bot=dice.pick(_GUARDS) if is_portal else None)


def _markup(text: str) -> str:
    return escape(text).replace("!", "&#33;").replace("\n", "<br/>")


def _grouped(count: int) -> str:
    return f"{count:,}".replace(",", " ")


def _abbreviated(count: int) -> str:
    for size, letter in ((10**6, "M"), (1000, "K")):
        if count >= size:
            return f"{float(f'{count / size:.3g}'):g}{letter}"
    return str(count)


def _photo(profile: Profile) -> str:
    return f"https://cdn4.telesco.pe/file/{escape(profile.id)}.jpg"


def _about(profile: Profile, css_class: str) -> str:
    link = escape(profile.link)
    parts = [_markup(profile.bio), link and f'<a href="{link}" target="_blank" rel="noopener">{link}</a>']
    text = "<br/>".join(filter(None, parts))
    return text and f'<div class="{css_class}" dir="auto">{text}</div>'


def _head(title: str, name: str, image: str, description: str, more: str = "") -> str:
    description = escape(description).replace("\n", "\t")
    return f"""<!DOCTYPE html>
<html><head><meta charset="utf-8"><title>{title}</title>
<meta name="viewport" content="width=device-width, initial-scale=1.0">{more}
<meta property="og:title" content="{name}">
<meta property="og:image" content="{image}">
<meta property="og:site_name" content="Telegram">
<meta property="og:description" content="{description}">
<link rel="icon" type="image/svg+xml" href="//telegram.org/img/website_icon.svg?4">
<link href="//telegram.org/css/telegram.css" rel="stylesheet" media="screen">
</head>"""


def _action(name: str, label: str) -> str:
    link = f'<a class="tgme_action_button_new shine" href="tg://resolve?domain={name}">{label}</a>'
    return f'<div class="tgme_page_action">{link}</div>'


def _card_page(head: str, body: str) -> str:
    return f"""{head}<body class="no_transition"><div class="tgme_page_wrap">
<div class="tgme_head_wrap"><a class="tgme_head_right_btn" href="//telegram.org/dl">Download</a></div>
<div class="tgme_body_wrap"><div class="tgme_page">\n{body}\n</div></div></div></body></html>"""


def _bare_card(name: str, offer: str, button: str) -> str:
    title = f"Telegram: Contact @{name}"
    body = f"""<div class="tgme_page_icon"><i class="tgme_icon_user"></i></div>
<div class="tgme_page_description">If you have <strong>Telegram</strong>, you can {offer} \
<a class="tgme_username_link" href="tg://resolve?domain={name}">@{name}</a> right away.</div>
{_action(name, button)}"""
    return _card_page(_head(title, title, _LOGO, "", '<meta name="robots" content="noindex, nofollow">'), body)


def _feed_page(name: str, title: str, profile: Profile, posts: str) -> str:
    counters = "".join(
        f'<div class="tgme_channel_info_counter"><span class="counter_value">{_abbreviated(count)}</span> '
        f'<span class="counter_type">{label}</span></div>'
        for label, count in (("subscribers", profile.followers), ("photos", profile.following))
    )
    return f"""{_head(f"{title} – Telegram", title, _photo(profile), profile.bio)}
<body class="widget_frame_base tgme_webpreview"><header class="tgme_header">
<section class="tgme_right_column">
<div class="tgme_channel_info"><div class="tgme_channel_info_header">
<i class="tgme_page_photo_image bgcolor2"><img src="{_photo(profile)}"></i>
<div class="tgme_channel_info_header_title_wrap">
<div class="tgme_channel_info_header_title"><span dir="auto">{title}</span></div></div>
<div class="tgme_channel_info_header_username"><a href="https://t.me/{name}">@{name}</a></div></div>
<div class="tgme_channel_info_counters">{counters}</div>
{_about(profile, "tgme_channel_info_description")}
<a class="tgme_channel_download_telegram" href="//telegram.org/dl">Download Telegram</a>
</div></section></header>
<main class="tgme_main"><section class="tgme_channel_history js-message_history">{posts}</section></main>
</body></html>"""


def _post(name: str, title: str, number: int, text: str, views: str, posted: int, keyboard: str) -> str:
    return f"""<div class="tgme_widget_message_wrap js-widget_message_wrap">\
<div class="tgme_widget_message text_not_supported_wrap js-widget_message" data-post="{name}/{number}">
<div class="tgme_widget_message_bubble"><div class="tgme_widget_message_author accent_color">\
<a class="tgme_widget_message_owner_name" href="https://t.me/{name}"><span dir="auto">{title}</span></a></div>
<div class="tgme_widget_message_text js-message_text" dir="auto">{text}</div>
<div class="tgme_widget_message_info short js-message_info">\
<span class="tgme_widget_message_views">{views}</span><span class="tgme_widget_message_meta">\
<a class="tgme_widget_message_date" href="https://t.me/{name}/{number}">\
<time datetime="{iso(posted, "+00:00")}" class="time"></time></a></span></div></div>{keyboard}</div></div>"""


def _button(url: str) -> str:
    return f"""<div class="tgme_widget_message_inline_keyboard"><div class="tgme_widget_message_inline_row">\
<a class="tgme_widget_message_inline_button url_button" href="{url}" target="_blank" rel="noopener">\
<span class="tgme_widget_message_inline_button_text" dir="auto">Tap to verify</span></a></div></div>"""
