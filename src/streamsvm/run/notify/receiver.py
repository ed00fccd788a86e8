"""An Apprise URL. Nothing else knows its secrets."""

import hashlib
import logging

from streamsvm.errors import InputError
from streamsvm.extras import needing
from streamsvm.run.notify.message import CLEARED, OVER, Message

_LOGS_WITH_URLS = ("apprise", "urllib3", "requests", "requests_oauthlib", "oauthlib", "paho")

_VERBATIM = ("json", "form", "xml", "mqtt", "mailto")
"""In other services a name such as @all could call people, and no escape prevents that."""


class Receiver:
    """Where messages go. `name` is fit to be shown."""

    def __init__(self, url: str, number: int) -> None:
        with needing("notify", "--notify"):
            import apprise
        for name in _LOGS_WITH_URLS:
            logging.getLogger(name).addHandler(logging.NullHandler())
            logging.getLogger(name).propagate = False
        # Without threads of Apprise's own, which Python would wait for on its way out.
        plain = apprise.AppriseAsset(
            body_format="text", interpret_emojis=False, async_mode=False, service_timeout=0
        )
        try:
            service = apprise.Apprise.instantiate(url, plain)
        except Exception:  # whatever it says may quote the URL
            service = None
        if service is None or (url.startswith("mqtt") and not getattr(service, "topics", None)):
            raise InputError(
                f"URL {number} of --notify or STREAMSVM_NOTIFY is not one that Apprise can send "
                "to; it is not shown, as it may hold a password. Write json://HOST:PORT/PATH for "
                "a webhook (jsons:// for HTTPS), mqtt://HOST/TOPIC for a broker, or see "
                "https://appriseit.com/services/. Quote it for the shell."
            )
        if "overflow=" not in url:  # a service would refuse a long summary for ever
            service.overflow_mode = apprise.OverflowMode.TRUNCATE
        if url.startswith("mqtt") and "qos=" not in url:  # only then does a broker confirm
            vars(service)["qos"] = 1
        self.name = f"Receiver {number} ({service.service_name})"
        self._url, self._apprise = url, apprise.Apprise(service, asset=plain)

    def fingerprint(self, salt: str) -> str:
        """Return what tells this receiver from others, and is slow to guess a password by."""
        return hashlib.scrypt(self._url.encode(), salt=salt.encode(), n=2**14, r=8, p=1).hex()[:16]

    def send(self, message: Message) -> bool:
        """Try once, and say whether the message was taken."""
        tone = {CLEARED: "success", OVER: "info"}.get(message.state, "warning")
        body = message.body()
        if not self._url.startswith(_VERBATIM):
            body = body.replace("@", "@\N{ZERO WIDTH SPACE}")
        try:
            return bool(self._apprise.notify(body, message.title(), tone))
        except Exception:  # whatever it says may quote the URL
            return False
