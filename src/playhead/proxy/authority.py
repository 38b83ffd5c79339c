"""A certificate authority for one run, with which the proxy stands for providers' hosts.

Only the run's own processes are told to trust it, and its key is never written.
"""

from __future__ import annotations

import ipaddress
import os
import shutil
import ssl
import tempfile
from collections.abc import Mapping
from datetime import datetime, timedelta, timezone

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

from playhead.proxy.hosts import ADDS_ROOTS, REPLACES_ROOTS, system_roots

_PEM = serialization.Encoding.PEM
_NAME = x509.Name.from_rfc4514_string("CN=Playhead for one run")
_LIFE = timedelta(days=365)


class Authority:
    """Issues the proxy's certificates. Its public files are in a new directory under `parent`."""

    def __init__(self, parent: str | None, made: list[str] | None = None) -> None:
        if made:
            self._directory, number, self._certificate = made
            self._key = ec.derive_private_key(int(number), ec.SECP256R1())
            return
        self._directory = tempfile.mkdtemp(prefix="playhead-", dir=parent)
        self._key = ec.generate_private_key(ec.SECP256R1())
        uses = dict.fromkeys(("digital_signature", "key_cert_sign", "crl_sign"), True)
        others = ("content_commitment", "key_encipherment", "data_encipherment", "key_agreement")
        unused = dict.fromkeys((*others, "encipher_only", "decipher_only"), False)
        self._certificate = self._sign(
            _NAME,
            self._key,
            x509.BasicConstraints(ca=True, path_length=0),
            x509.KeyUsage(**uses, **unused),
        )

    def to_json(self) -> list[str]:
        """Return what makes the same authority in the proxy's process, as `made`."""
        return [self._directory, str(self._key.private_numbers().private_value), self._certificate]

    def variables(self, environ: Mapping[str, str]) -> dict[str, str]:
        """Return the variables with which a program trusts this beside all that it did."""
        theirs = {name: environ.get(name) for name in ADDS_ROOTS}
        theirs["SSL_CERT_FILE"] = system_roots()
        theirs |= {name: environ[name] for name in REPLACES_ROOTS if environ.get(name)}
        return {name: self._bundle(name, path) for name, path in theirs.items()}

    def _bundle(self, name: str, theirs: str | None) -> str:
        path = os.path.join(self._directory, f"{name.lower()}.pem")
        if theirs and os.path.isfile(theirs):
            shutil.copyfile(theirs, path)
        with open(path, "a") as file:
            file.write(f"\n{self._certificate}")
        return path

    def context_for(self, host: str) -> ssl.SSLContext:
        """Return a server's context with a certificate for the host."""
        try:
            name: x509.GeneralName = x509.IPAddress(ipaddress.ip_address(host))
        except ValueError:
            name = x509.DNSName(host)
        key, password = ec.generate_private_key(ec.SECP256R1()), os.urandom(16).hex().encode()
        certificate = self._sign(
            x509.Name.from_rfc4514_string("CN=Playhead"),
            key,
            x509.SubjectAlternativeName([name]),
            x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]),
        )
        locked = serialization.BestAvailableEncryption(password)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.set_alpn_protocols(["http/1.1"])
        with tempfile.NamedTemporaryFile(dir=self._directory) as file:  # `ssl` takes only a file.
            file.write(key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, locked))
            file.write(certificate.encode())
            file.flush()
            context.load_cert_chain(file.name, password=password)
        return context

    def _sign(
        self, subject: x509.Name, key: ec.EllipticCurvePrivateKey, *extensions: x509.ExtensionType
    ) -> str:
        start = datetime.now(timezone.utc) - timedelta(days=1)
        builder = x509.CertificateBuilder(
            _NAME, subject, key.public_key(), x509.random_serial_number(), start, start + _LIFE
        )
        ids = (
            x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()),
        )
        for each in (*extensions, *ids):
            builder = builder.add_extension(each, critical=isinstance(each, x509.BasicConstraints))
        return builder.sign(self._key, hashes.SHA256()).public_bytes(_PEM).decode()

    def delete(self) -> None:
        """Delete its files."""
        shutil.rmtree(self._directory, ignore_errors=True)
