"""The certificate that a relay makes for itself.

Clients pin its fingerprint, so it needs no name and no renewal.
"""

from datetime import UTC, datetime

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from brigade_mcp.relay.services import meta
from brigade_mcp.relay.store.base import Tx


def own_certificate(tx: Tx) -> str:
    """The key and the certificate, as PEM.

    They are kept in the database, so that every node, and a restored relay, has the same ones.
    """
    pem = meta.get(tx, meta.CERTIFICATE)
    if not pem:
        pem = _new_certificate()
        meta.put(tx, meta.CERTIFICATE, pem)
    return pem


def fingerprint(pem: str) -> str:
    """The SHA-256 of the first certificate in the text."""
    certificate = x509.load_pem_x509_certificates(pem.encode())[0]
    return certificate.fingerprint(hashes.SHA256()).hex()


def _new_certificate() -> str:
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Brigade relay")])
    builder = x509.CertificateBuilder(
        issuer_name=name,
        subject_name=name,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=datetime(2000, 1, 1, tzinfo=UTC),
        not_valid_after=datetime(9999, 12, 31, tzinfo=UTC),
    )
    certificate = builder.sign(key, hashes.SHA256())
    key_pem = key.private_bytes(
        encoding=serialization.Encoding.PEM,
        format=serialization.PrivateFormat.PKCS8,
        encryption_algorithm=serialization.NoEncryption(),
    )
    return (key_pem + certificate.public_bytes(serialization.Encoding.PEM)).decode()
