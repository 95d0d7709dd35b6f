"""The certificate that a relay makes for itself. Clients pin its fingerprint, so it needs no name and no renewal."""

from datetime import UTC, datetime

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from brigade_mcp.relay.services import meta
from brigade_mcp.relay.store.base import Tx


def _new_certificate() -> str:
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Brigade relay")])
    certificate = x509.CertificateBuilder(
        issuer_name=name,
        subject_name=name,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=datetime(2000, 1, 1, tzinfo=UTC),
        not_valid_after=datetime(9999, 12, 31, tzinfo=UTC),
    ).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return (private + certificate.public_bytes(pem)).decode()


def own_certificate(tx: Tx) -> str:
    """Key and certificate, as PEM. They are kept in the database: every node, and a restored relay, has the same."""
    if not (pem := meta.get(tx, meta.CERTIFICATE)):
        meta.put(tx, meta.CERTIFICATE, pem := _new_certificate())
    return pem


def fingerprint(pem: str) -> str:
    return x509.load_pem_x509_certificates(pem.encode())[0].fingerprint(hashes.SHA256()).hex()
