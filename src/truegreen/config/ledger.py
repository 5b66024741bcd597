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


class SharedLedger(Table, frozen=True):
    url: Annotated[str, Meta(pattern=r"^[^\x00]+$")]
    # How many seconds a check may spend in all on waiting to read the store.
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 10

    @property
    def scheme(self) -> str | None:
        """None for a folder."""
        scheme, found, _ = self.url.partition("://")
        return scheme if found and scheme != "file" else None

    @property
    def folder(self) -> str:
        return self.url.removeprefix("file://")


def ledger_faults(ledger: SharedLedger, passed_in: Iterable[str]) -> Iterator[Fault]:
    """A URL that is refused may hold a secret, so it is not repeated."""
    if ledger.scheme is None:
        return
    if ledger.scheme not in _SECRETS or not re.fullmatch(
        r"\w+://[\w.-]+(/[\w.=+-]+)*/?", ledger.url
    ):
        hint = "Write s3://BUCKET/PREFIX, gs://BUCKET/PREFIX, az://CONTAINER/PREFIX or a folder. "
        yield Fault(
            ("ledger", "url"),
            "this names no store",
            f"{hint}Endpoints and credentials go in the environment.",
        )
        return
    for name in passed_in:
        if re.fullmatch(_SECRETS[ledger.scheme], name):
            hint = "Remove it. Give gates credentials of their own under other names, or dummies in `set_env`."
            yield Fault(
                ("sandbox", "env"),
                f"{name} would give every gate the shared ledger's credentials",
                hint,
            )
