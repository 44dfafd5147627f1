"""The vessel's Ed25519 key. The private half is made aboard and stays there, and the public half is kept ashore."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from haulwatch.errors import HaulwatchError
from haulwatch.system.disk import locked, replacing
from haulwatch.system.progress import say

KEY_FILE = "signing.key"
MAX_KEY_BYTES = 10_000


@dataclass(frozen=True)
class PublicKey:
    raw: bytes

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.raw).hexdigest()[:16]

    @property
    def pem(self) -> str:
        form = serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
        return Ed25519PublicKey.from_public_bytes(self.raw).public_bytes(*form).decode()

    def has_signed(self, message: bytes, signature: bytes) -> bool:
        try:
            Ed25519PublicKey.from_public_bytes(self.raw).verify(signature, message)
        except (InvalidSignature, ValueError, TypeError):
            return False
        return True


class SigningKey:
    """It is made if the folder has none."""

    def __init__(self, folder: Path) -> None:
        path = folder / KEY_FILE
        try:
            if not path.exists():
                _make_key(path)
            key = serialization.load_pem_private_key(path.read_bytes(), None)
        except OSError as error:
            remedy = "Give `key_dir` in the config a folder that this user can write to"
            raise HaulwatchError(
                f"{path}: the signing key cannot be made or read: {error.strerror}. {remedy}"
            ) from None
        except (ValueError, TypeError, UnsupportedAlgorithm):
            key = None
        if not isinstance(key, Ed25519PrivateKey):
            raise HaulwatchError(
                f"{path}: the signing key is damaged. Move it away, and `haulwatch key` makes a new one"
            )
        self.sign = key.sign
        self.public = PublicKey(key.public_key().public_bytes_raw())


def _make_key(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with locked(path.parent, timeout_s=10):
        if not path.exists():
            form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
            with replacing(path) as scratch:
                scratch.touch(mode=0o600)
                scratch.write_bytes(Ed25519PrivateKey.generate().private_bytes(*form))
            say(f"A new signing key was made in {path.parent}. Take what `haulwatch key` prints ashore.")


def read_public_key(path: Path) -> PublicKey:
    try:
        with path.open("rb") as file:
            key = serialization.load_pem_public_key(file.read(MAX_KEY_BYTES))
    except OSError as error:
        raise HaulwatchError(f"{path}: {error.strerror}") from None
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise HaulwatchError(f"{path}: not a vessel's public key. It should hold what `haulwatch key` prints, as UTF-8")
    return PublicKey(key.public_bytes_raw())
