"""S3, Google Cloud Storage and Azure, through obstore."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any

from truegreen.ledger.stores import Unavailable

if TYPE_CHECKING:
    from obstore.store import ObjectStore

# For each scheme, the ways to sign in, each with the variables that it takes. A `|` parts the names
# that one variable may have.
_CREDENTIALS = {
    "s3": {
        "keys": "AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY",
        "role": "AWS_ROLE_ARN AWS_WEB_IDENTITY_TOKEN_FILE",
    },
    "gs": {
        "token": "GOOGLE_BEARER_TOKEN",
        "account": "GOOGLE_SERVICE_ACCOUNT|GOOGLE_SERVICE_ACCOUNT_PATH|GOOGLE_SERVICE_ACCOUNT_KEY",
        "application": "GOOGLE_APPLICATION_CREDENTIALS",
    },
    "az": {
        "bearer_token": "AZURE_STORAGE_TOKEN",
        "access_key": "AZURE_STORAGE_ACCOUNT_KEY|AZURE_STORAGE_ACCESS_KEY",
        "sas_token": "AZURE_STORAGE_SAS_TOKEN|AZURE_STORAGE_SAS_KEY",
        "workload_identity": "AZURE_CLIENT_ID AZURE_TENANT_ID AZURE_FEDERATED_TOKEN_FILE",
        "client_secret": "AZURE_CLIENT_ID AZURE_TENANT_ID AZURE_CLIENT_SECRET",
    },
}
_ENDPOINTS = {
    "s3": ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"),
    "gs": ("GOOGLE_BASE_URL",),
    "az": ("AZURE_STORAGE_ENDPOINT", "AZURE_ENDPOINT"),
}
_CHUNK = 2**20


def sign_in(scheme: str, variables: Mapping[str, str]) -> dict[str, Any]:
    """The client's options for the credentials that `variables` hold.

    With none, requests go unsigned. The client would otherwise ask the cloud's metadata address.
    """
    for way, wanted in _CREDENTIALS[scheme].items():
        if not all(_is_set(names, variables) for names in wanted.split()):
            continue
        if scheme == "az":
            return {"credential_type": way}
        return {}
    return {"skip_signature": True}


def _is_set(names: str, variables: Mapping[str, str]) -> bool:
    return any(variables.get(name) for name in names.split("|"))


class BucketStore:
    """A `Store` in a bucket. The client is made at the first request."""

    def __init__(self, url: str, seconds: float) -> None:
        self._url = url
        self._seconds = seconds
        self._scheme = url.partition("://")[0]
        self._sign_in = sign_in(self._scheme, os.environ)

    def has(self, name: str) -> bool:
        with self._answering():
            try:
                self._client.head(name)
            except FileNotFoundError:
                return False
        return True

    def get(self, name: str, most_bytes: int) -> bytes | None:
        with self._answering():
            try:
                answer = self._client.get(name)
            except FileNotFoundError:
                return None
            if answer.meta["size"] > most_bytes:
                return b""
            return b"".join(answer.stream(_CHUNK))

    def create(self, name: str, content: bytes) -> bool:
        with self._answering():
            from obstore.exceptions import AlreadyExistsError, PreconditionError

            try:
                self._client.put(name, content, mode="create", use_multipart=False)
            except (AlreadyExistsError, PreconditionError):
                return False
        return True

    @cached_property
    def _client(self) -> "ObjectStore":
        from obstore.store import from_url

        limit = timedelta(seconds=self._seconds)
        endpoints = [os.environ.get(name, "") for name in _ENDPOINTS[self._scheme]]
        is_plain = any(endpoint.startswith("http://") for endpoint in endpoints)
        return from_url(
            self._url,
            client_options={"timeout": limit, "allow_http": is_plain},
            retry_config={"max_retries": 2, "retry_timeout": limit},
            **self._sign_in,
        )

    @contextmanager
    def _answering(self) -> Iterator[None]:
        try:
            yield
        except ImportError:
            raise Unavailable(
                "obstore is not installed: install truegreen again, with its extra `remote`"
            ) from None
        except BaseException as error:  # A panic of the client is no `Exception`.
            message = _cause_of(error)
            if "skip_signature" in self._sign_in:
                message += ", and the environment holds no credentials"
            raise Unavailable(message) from None


def _cause_of(error: BaseException) -> str:
    """The client's messages quote signed URLs and servers' replies, so only their kind is told."""
    if status := re.search(r"status code: (\d{3})\b", str(error)):
        return f"it answered with HTTP {status[1]}"
    if re.search(r"(?i)error sending request|connect|timed? ?out", str(error)):
        return "it cannot be reached"
    return f"its client failed with {type(error).__name__}"
