"""Links to distinct targets, which the sandbox invents answers for."""


def tweet(number):
    return f"https://x.com/someone/status/{1_000_000 + number}"


def profile(number):
    return f"https://x.com/user_{number}"


def tiktok(number):
    return f"https://www.tiktok.com/@someone/video/{7_400_000_000_000_000_000 + number}"


def instagram(number):
    return f"https://www.instagram.com/p/Code{number:07}/"


def channel(number):
    return f"https://t.me/channel_{number}"


def site(number):
    return f"https://invented-coin-{number}.com/"
