"""The one Apify client, through which TikTok, Instagram and Reddit are read."""

from socialrec.platforms.apify.routes import provider, route
from socialrec.platforms.apify.scraper import Actor, Scraper, broken

__all__ = ["Actor", "Scraper", "broken", "provider", "route"]
