"""Our settings and librdkafka's properties, put into the terms of the builder's other Kafka client, aiokafka."""

import re
import ssl
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import aiohttp
import faust
from aiokafka.abc import AbstractTokenProvider  # type: ignore[import-untyped]
from faust.auth import Credentials, OAuthCredentials

from covertrace.schemas.base import InputError
from covertrace.streams.settings import Settings

_PASSWORD_MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")
_UNUSABLE = ("ssl.keystore.location", "ssl.key.pem", "ssl.certificate.pem", "ssl.crl.location")
_FAUSTS_REQUEST_SECONDS = 90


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
        self._authorities = _trusting(properties, "https")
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
                    ssl=self._authorities,
                ) as response,
            ):
                granted = await response.json()
            self._token = granted["access_token"]
            self._renew_at = time.monotonic() + 0.8 * float(granted.get("expires_in", 0))
        return self._token

    def extensions(self) -> dict[str, str]:
        pairs = (pair.partition("=") for pair in self._oauth.get("extensions", "").split(",") if pair)
        return {name.strip(): value.strip() for name, _, value in pairs}


def connection_options(settings: Settings) -> dict[str, Any]:
    """The options of a Faust app that connects, and keeps its place in a group, as our other clients do."""
    properties = settings.kafka_properties()
    servers = [server.split("://")[-1] for server in re.findall(r"[^,\s]+", settings.bootstrap_servers)]
    session = float(properties.get("session.timeout.ms", 45_000)) / 1000
    return {
        "broker": [f"kafka://{server}" for server in servers],
        "broker_credentials": credentials(properties),
        "broker_session_timeout": session,
        "broker_request_timeout": max(session, _FAUSTS_REQUEST_SECONDS),
        "broker_heartbeat_interval": float(properties.get("heartbeat.interval.ms", 3000)) / 1000,
        "consumer_group_instance_id": settings.instance_id,
    }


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
    if unusable := [name for name in _UNUSABLE if name in properties]:
        raise InputError(f"the builder's Kafka client cannot use {unusable[0]}; see docs/settings.md")
    context = _trusting(properties, "ssl")
    if certificate := properties.get("ssl.certificate.location"):
        context.load_cert_chain(certificate, properties.get("ssl.key.location"), properties.get("ssl.key.password", ""))
    verify = properties.get("enable.ssl.certificate.verification", "true").lower() != "false"
    context.check_hostname = verify and properties.get("ssl.endpoint.identification.algorithm", "").lower() != "none"
    context.verify_mode = ssl.CERT_REQUIRED if verify else ssl.CERT_NONE
    return context


def _trusting(properties: Mapping[str, str], prefix: str) -> ssl.SSLContext:
    """A context that trusts the authorities of PREFIX.ca.location or PREFIX.ca.pem, or else the system's."""
    location = properties.get(f"{prefix}.ca.location", "probe")
    folder = Path(location).is_dir()
    return ssl.create_default_context(
        cafile=None if folder or location == "probe" else location,
        capath=location if folder else None,
        cadata=properties.get(f"{prefix}.ca.pem"),
    )
