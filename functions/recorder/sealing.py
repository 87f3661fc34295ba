"""Encrypts what the recorder must not keep in the clear, and makes hashes that cannot be guessed from."""

import hmac
import os
import zlib

_NONCE_BYTES = 12


class Sealer:
    def __init__(self, key: bytes) -> None:
        # The gateway imports this module, but seldom needs the library's 8 MB.
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        self._cipher = AESGCM(hmac.digest(key, b"seal", "sha256"))
        self._hash_key = hmac.digest(key, b"fingerprint", "sha256")

    def seal(self, data: bytes) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, zlib.compress(data), None)

    def unseal(self, sealed: bytes | None) -> bytes | None:
        """Return the true bytes, or None if the key is another, as after a restore without the recovery key."""
        from cryptography.exceptions import InvalidTag

        if sealed is None:
            return None
        try:
            return zlib.decompress(self._cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], None))
        except InvalidTag:
            return None

    def fingerprint(self, text: str) -> bytes:
        return hmac.digest(self._hash_key, text.encode(), "sha256")[:16]
