"""The types of `[ledger]`."""

import re
from collections.abc import Iterable, Iterator
from typing import Annotated

from msgspec import Meta

from truegreen.config.faults import Fault
from truegreen.config.table import Table

# Each scheme, and how the names of the variables that hold its secrets look.
_SECRETS = {
    "s3": r"AWS_(SECRET_ACCESS_KEY|(SESSION_)?TOKEN|WEB_IDENTITY_TOKEN_FILE)",
    "gs": r"GOOGLE_(BEARER_TOKEN|SERVICE_ACCOUNT(_KEY|_PATH)?|APPLICATION_CREDENTIALS)",
    "az": r"AZURE_\w*(KEY|SECRET|TOKEN|TOKEN_FILE)",
}
_STORE_URL = r"\w+://[\w.-]+(/[\w.=+-]+)*/?"


class SharedLedger(Table, frozen=True):
    """The store through which machines share their passes."""

    url: Annotated[str, Meta(pattern=r"^[^\x00]+$")]
    # How many seconds a check may spend in all on waiting to read the store.
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 10

    @property
    def scheme(self) -> str | None:
        """The kind of object store. None for a folder."""
        scheme, found, _ = self.url.partition("://")
        if not found or scheme == "file":
            return None
        return scheme

    @property
    def folder(self) -> str:
        """The store's path, if it is a folder."""
        return self.url.removeprefix("file://")


def ledger_faults(ledger: SharedLedger, passed_in: Iterable[str]) -> Iterator[Fault]:
    """Check the URL, and that no variable passed in to gates holds the store's credentials."""
    if ledger.scheme is None:
        return
    if ledger.scheme not in _SECRETS or not re.fullmatch(_STORE_URL, ledger.url):
        hint = (
            "Write s3://BUCKET/PREFIX, gs://BUCKET/PREFIX, az://CONTAINER/PREFIX or a folder. "
            "Endpoints and credentials go in the environment."
        )
        # Such a URL may hold a secret, so it is not repeated.
        yield Fault(("ledger", "url"), "this names no store", hint)
        return
    for name in passed_in:
        if re.fullmatch(_SECRETS[ledger.scheme], name):
            cause = f"{name} would give every gate the shared ledger's credentials"
            hint = (
                "Remove it. Give gates credentials of their own under other names, "
                "or dummies in `set_env`."
            )
            yield Fault(("sandbox", "env"), cause, hint)
