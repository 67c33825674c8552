"""The broker's address, which holds a password and so is never shown whole."""

from urllib.parse import urlsplit

import attrs

from socialrec.errors import SettingsError
from socialrec.settings import Settings


@attrs.frozen
class BrokerAddress:
    url: str = attrs.field(repr=False)
    shown: str

    @classmethod
    def of(cls, settings: Settings) -> BrokerAddress:
        if not settings.amqp_url:
            raise SettingsError("this needs RabbitMQ; set SOCIALREC_AMQP_URL")
        try:
            parts = urlsplit(settings.amqp_url)
            # An `@` further on means that a `/`, `?` or `#` in the password has turned it into the host or path.
            is_whole = "@" not in parts.path + parts.query + parts.fragment
            if parts.scheme in ("amqp", "amqps") and parts.hostname and parts.port != 0 and is_whole:
                return cls(settings.amqp_url, parts.netloc.rpartition("@")[2])
        except ValueError:
            pass
        raise SettingsError(
            "amqp_url is not a RabbitMQ address such as amqp://user:password@host:5672/vhost "
            "(special characters in the password must be percent-encoded)"
        )
