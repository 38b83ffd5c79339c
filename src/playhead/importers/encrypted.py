"""Opens a file that was encrypted with age."""

from __future__ import annotations

import base64
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from playhead.importers.source import Source
from playhead.model.errors import PlayheadError, installing

PASSPHRASE_VARIABLE = "PLAYHEAD_PASSPHRASE"
_MAGIC = b"age-encryption.org/"
_ARMOR = b"-----BEGIN AGE ENCRYPTED FILE-----"


@dataclass(frozen=True, slots=True)
class Keys:
    identities: Sequence[str] = ()  # Paths of files with age or SSH private keys.
    passphrase: Callable[[], str | None] = lambda: os.environ.get(PASSPHRASE_VARIABLE)


def age() -> Any:
    """Import pyrage, or raise PlayheadError that says how to install it."""
    try:
        import pyrage
    except ImportError:
        raise PlayheadError("Encryption needs the pyrage package.", installing("age")) from None
    return pyrage


def decrypted(source: Source, keys: Keys) -> Source:
    """Decrypt a file that was encrypted with age. Return any other file as it is."""
    data = source.data
    if data.startswith(_ARMOR):
        try:
            data = base64.b64decode(data.split(b"-----")[2])
        except ValueError:
            raise PlayheadError("Its age armor is cut or altered.", "Copy it again.") from None
    if not data.startswith(_MAGIC):
        return source
    try:
        if b"\n-> scrypt " in data[:64]:
            wrong = "the passphrase is wrong"
            return Source(age().passphrase.decrypt(data, _passphrase(keys)), source.name)
        wrong = "it was encrypted to another key"
        return Source(age().decrypt(data, _identities(keys)), source.name)
    except (age().DecryptError, OSError) as error:
        raise PlayheadError(
            f"It cannot be decrypted ({str(error).strip().rstrip('.')}).",
            f"Either {wrong}, or the file is cut or altered. Nothing was imported.",
        ) from None


def _passphrase(keys: Keys) -> str:
    if passphrase := keys.passphrase():
        return passphrase
    raise PlayheadError(
        "It is encrypted with a passphrase.",
        f"Import it in a terminal to be asked for it, or set {PASSPHRASE_VARIABLE}.",
    )


def _identities(keys: Keys) -> list[Any]:
    if not keys.identities:
        raise PlayheadError(
            "It is encrypted to a public key.",
            "Name the file with its private key: --identity FILE",
        )
    return [identity for path in keys.identities for identity in _read_identities(path)]


def _read_identities(path: str) -> list[Any]:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            text = file.read(1 << 20)
    except OSError as error:
        raise PlayheadError(f"{path} cannot be read: {error.strerror}.") from None
    try:
        if "PRIVATE KEY-----" in text:
            return [age().ssh.Identity.from_buffer(text.encode())]
        words = [word for word in text.split() if word.startswith("AGE-SECRET-KEY-")]
        return [age().x25519.Identity.from_str(word) for word in words or [""]]
    except age().IdentityError:
        raise PlayheadError(
            f"{path} holds no private key that can be used.",
            "Give a file from age-keygen, or an SSH key that has no passphrase of its own.",
        ) from None
