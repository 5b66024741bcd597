"""The variables that the config passes in, and what stands for their values in a gate's key."""

import hashlib
import os
from collections.abc import Mapping

from truegreen.config.schema import Sandbox
from truegreen.state.cache import Cache
from truegreen.state.codec import digest
from truegreen.state.secrets import SECRETS

# However slow a hash is, a shorter value could be found from it by trying.
_SHORTEST_SHARED = 12
_ROUNDS = 300_000


def declared_variables(config: Sandbox) -> dict[str, str]:
    return {name: os.environ[name] for name in config.env if name in os.environ}


def variable_marks(
    variables: Mapping[str, str], cache: Cache, *, is_shared: bool
) -> list[tuple[str, str]]:
    """Keys are in run records, and if `is_shared`, in the shared ledger. Neither may give a secret away."""

    def stand_in(name: str, value: str) -> str:
        if is_shared and len(value) < _SHORTEST_SHARED:
            return os.urandom(16).hex()
        return hashlib.pbkdf2_hmac(
            "sha256", os.fsencode(value), os.fsencode(f"truegreen {name}"), _ROUNDS
        ).hex()

    def mark(name: str, value: str) -> str:
        if value not in SECRETS.values:
            return value
        return cache.remember(
            digest("variable", name, value, is_shared), str, lambda: stand_in(name, value)
        )

    return [(name, mark(name, value)) for name, value in sorted(variables.items())]
