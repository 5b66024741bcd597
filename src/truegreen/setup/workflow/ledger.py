"""How the workflow's jobs reach the shared ledger."""

import shlex
from collections.abc import Collection, Iterator

from truegreen.config.ledger import SharedLedger
from truegreen.setup.workflow.parts import Step, expression, from_repository, run, text, uses

# GitHub lets an environment's secrets take the place of the repository's, and can keep it to one branch.
ENVIRONMENT = "truegreen-publish"
_VARIABLES = {
    "s3": ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION", "AWS_ENDPOINT_URL"),
    "gs": ("GOOGLE_SERVICE_ACCOUNT_KEY",),
    "az": ("AZURE_STORAGE_ACCOUNT_NAME", "AZURE_STORAGE_SAS_TOKEN"),
}
_KEPT_DAYS = 14


class Access:
    """A bucket takes secrets. A folder in the workspace or the home is a cache, and any other is the runner's own."""

    def __init__(self, ledger: SharedLedger | None, passed_in: Collection[str]) -> None:
        names = [
            name
            for name in _VARIABLES.get((ledger and ledger.scheme) or "", ())
            if name not in passed_in
        ]
        self.variables = from_repository(names, "LEDGER_")
        folder = text(ledger.folder) if ledger and not ledger.scheme else "/"
        self._folder = None if folder.startswith("/") or ".." in folder.split("/") else folder

    def restore(self) -> list[Step]:
        return self._cache("restore", restore_keys="truegreen-ledger-")

    def save(self) -> list[Step]:
        """Each cache starts from the one before, so old objects would be carried along for ever."""
        if self._folder is None:
            return []
        start, rest = (
            ('"$HOME"/', self._folder[2:])
            if self._folder.startswith("~/")
            else ("./", self._folder)
        )
        prune = f"find {start}{shlex.quote(rest)}/v* -type f -mtime +{_KEPT_DAYS} -delete || true"
        return [run("Drop old objects", prune), *self._cache("save")]

    def notes(self) -> Iterator[str]:
        if self.variables:
            yield (
                f"Give the repository the secrets {', '.join(f'LEDGER_{name}' for name in self.variables)} that apply,"
                f" for reading the shared ledger. Give the environment {ENVIRONMENT} those that may write, under the"
                " same names, and let only the main branch deploy to it."
            )

    def _cache(self, action: str, **more: str) -> list[Step]:
        if self._folder is None:
            return []
        path = (
            self._folder
            if self._folder.startswith("~/")
            else f"{expression('github.workspace')}/{self._folder}"
        )
        key = f"truegreen-ledger-{expression('github.run_id')}-{expression('github.run_attempt')}"
        return [uses(f"actions/cache/{action}@v5", path=path, key=key, **more)]
