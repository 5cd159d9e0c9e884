"""The librdkafka security properties, put into the terms of the builder's other Kafka client, aiokafka."""

import ssl
import time
from collections.abc import Mapping
from pathlib import Path

import aiohttp
import faust
from aiokafka.abc import AbstractTokenProvider  # type: ignore[import-untyped]
from faust.auth import Credentials, OAuthCredentials

from covertrace.schemas.base import InputError

_PASSWORD_MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")


class OidcTokens(AbstractTokenProvider):  # type: ignore[misc]
    """OAuth's client-credentials grant, as librdkafka does it with sasl.oauthbearer.method=oidc."""

    def __init__(self, properties: Mapping[str, str]) -> None:
        prefix = "sasl.oauthbearer."
        self._oauth = {
            name.removeprefix(prefix): value for name, value in properties.items() if name.startswith(prefix)
        }
        if missing := [
            name for name in ("token.endpoint.url", "client.id", "client.secret") if name not in self._oauth
        ]:
            raise InputError(f"OAUTHBEARER needs the Kafka setting {prefix}{missing[0]}")
        self._authorities = properties.get("https.ca.location")
        self._token, self._renew_at = "", 0.0

    async def token(self) -> str:
        if time.monotonic() >= self._renew_at:
            form = {"grant_type": "client_credentials"}
            if "scope" in self._oauth:
                form["scope"] = self._oauth["scope"]
            login = aiohttp.encode_basic_auth(self._oauth["client.id"], self._oauth["client.secret"])
            async with (
                aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(30), raise_for_status=True) as session,
                session.post(
                    self._oauth["token.endpoint.url"],
                    data=form,
                    headers={"Authorization": login},
                    ssl=ssl.create_default_context(cafile=self._authorities),
                ) as response,
            ):
                granted = await response.json()
            self._token = granted["access_token"]
            self._renew_at = time.monotonic() + 0.8 * float(granted.get("expires_in", 0))
        return self._token

    def extensions(self) -> dict[str, str]:
        pairs = (pair.partition("=") for pair in self._oauth.get("extensions", "").split(",") if pair)
        return {name.strip(): value.strip() for name, _, value in pairs}


def credentials(properties: Mapping[str, str]) -> Credentials | None:
    """What Faust needs to connect as librdkafka would."""
    protocol = properties.get("security.protocol", "PLAINTEXT").upper()
    context = _tls(properties) if protocol.endswith("SSL") else None
    if not protocol.startswith("SASL"):
        return faust.SSLCredentials(context) if context else None
    mechanism = properties.get("sasl.mechanism", properties.get("sasl.mechanisms", "GSSAPI")).upper()
    if mechanism == "OAUTHBEARER":
        return OAuthCredentials(oauth_cb=OidcTokens(properties), ssl_context=context)
    if mechanism not in _PASSWORD_MECHANISMS:
        raise InputError(f"the builder cannot use SASL {mechanism}; choose PLAIN, SCRAM or OAUTHBEARER")
    username, password = properties.get("sasl.username"), properties.get("sasl.password")
    return faust.SASLCredentials(username=username, password=password, ssl_context=context, mechanism=mechanism)


def _tls(properties: Mapping[str, str]) -> ssl.SSLContext:
    for name in ("ssl.keystore.location", "ssl.key.pem"):
        if name in properties:
            raise InputError(f"the builder cannot use {name}; give ssl.certificate.location and ssl.key.location")
    location = properties.get("ssl.ca.location", "probe")
    folder = Path(location).is_dir()
    context = ssl.create_default_context(
        cafile=None if folder or location == "probe" else location,
        capath=location if folder else None,
        cadata=properties.get("ssl.ca.pem"),
    )
    if certificate := properties.get("ssl.certificate.location"):
        context.load_cert_chain(certificate, properties.get("ssl.key.location"), properties.get("ssl.key.password", ""))
    verify = properties.get("enable.ssl.certificate.verification", "true").lower() != "false"
    context.check_hostname = verify and properties.get("ssl.endpoint.identification.algorithm", "").lower() != "none"
    context.verify_mode = ssl.CERT_REQUIRED if verify else ssl.CERT_NONE
    return context
