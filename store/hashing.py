"""Content hashes, from which every id and every "has this changed?" is made."""

import hashlib
import json

_ENCODER = json.JSONEncoder(default=str, sort_keys=True)


def digest(*parts: object) -> str:
    """80 bits as hex: short enough to cite, and a billion ids collide with odds under one in a million."""
    encoded = _ENCODER.encode(parts).encode()
    return hashlib.blake2b(encoded, digest_size=10).hexdigest()
