"""Whose certificate a client accepts, and how it explains one that it does not."""

import hashlib
import os
import ssl
import sys

from brigade_mcp.wire.address import RelayAddress
from brigade_mcp.wire.errors import Unauthorized

_EXTRA_AUTHORITIES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")

# Python's own default from 3.13 on, which a context that is built by hand does not get.
STRICT_CHECKS = sys.version_info >= (3, 13)

# These are OpenSSL's X509_V_ERR_… numbers, which the ssl module does not name.
_OUT_OF_DATE = (9, 10)
_WRONG_NAME = (62, 64)
_MALFORMED = (24, 26, 32, *range(78, 95))


class WrongCertificate(ssl.SSLCertVerificationError):
    """The server's certificate is not the one whose fingerprint the address carries."""


def tls_context(address: RelayAddress) -> ssl.SSLContext:
    """A context that accepts only this relay's certificate."""
    if not address.is_encrypted:
        # It is never used, and loading authorities would only slow the start.
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if address.fingerprint:
        return _pinned_context(address.fingerprint)
    context = _authorities()
    for variable in _EXTRA_AUTHORITIES:
        bundle = os.environ.get(variable, "")
        if os.path.isfile(bundle):
            context.load_verify_locations(bundle)
    if STRICT_CHECKS:
        context.verify_flags |= ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def _pinned_context(fingerprint: str) -> ssl.SSLContext:
    class Pinned(ssl.SSLObject):
        def do_handshake(self) -> None:
            """Fail the handshake itself, so that no request is written to the wrong server."""
            super().do_handshake()
            certificate = self.getpeercert(binary_form=True) or b""
            if hashlib.sha256(certificate).hexdigest() != fingerprint:
                raise WrongCertificate

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    context.sslobject_class = Pinned
    return context


def _authorities() -> ssl.SSLContext:
    """The authorities that SSL_CERT_FILE and SSL_CERT_DIR name, else the system's and certifi's."""
    file = os.environ.get("SSL_CERT_FILE") or None
    folder = os.environ.get("SSL_CERT_DIR") or None
    if file or folder:
        return ssl.create_default_context(cafile=file, capath=folder)

    # Most relays are pinned, and their clients are spared these imports.
    import certifi
    import truststore

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # A slim container may have no trust store of its own.
    context.load_verify_locations(certifi.where())
    return context


def explain(error: ssl.SSLCertVerificationError, address: RelayAddress) -> Unauthorized:
    """Why the certificate was refused, with the remedy that fits that cause."""
    if isinstance(error, WrongCertificate):
        return Unauthorized(
            f"The certificate at {address.url} does not have the pinned fingerprint, "
            "so nothing was sent. Ask your admin whether it has changed."
        )
    if error.verify_code in _OUT_OF_DATE:
        remedy = "Check this machine's clock, or ask your admin to renew the certificate."
    elif error.verify_code in _WRONG_NAME:
        remedy = "It was made for another name. Ask your admin for the relay's address."
    elif error.verify_code in _MALFORMED:
        remedy = (
            "It or its authority's certificate breaks a rule of X.509, some of which Python "
            "enforces from 3.13 on. Ask your admin to have it reissued, or for an address that "
            "ends in its #fingerprint."
        )
    else:
        remedy = "Add a private authority to the system's trust store, or set SSL_CERT_FILE."
    return Unauthorized(
        f"The certificate at {address.url} is not trusted ({error.verify_message}), "
        f"so nothing was sent. {remedy}"
    )
