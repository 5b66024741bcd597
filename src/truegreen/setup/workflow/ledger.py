"""How the workflow's jobs reach the shared ledger."""

import shlex
from collections.abc import Collection, Iterator

from truegreen.config.ledger import SharedLedger
from truegreen.setup.workflow.parts import Step, expression, from_repository, plain_text, run, uses

# An environment's secrets take the place of the repository's, and it can be kept to one branch.
ENVIRONMENT = "truegreen-publish"
_VARIABLES = {
    "s3": ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION", "AWS_ENDPOINT_URL"),
    "gs": ("GOOGLE_SERVICE_ACCOUNT_KEY",),
    "az": ("AZURE_STORAGE_ACCOUNT_NAME", "AZURE_STORAGE_SAS_TOKEN"),
}
_KEPT_DAYS = 14


class LedgerAccess:
    """The secrets and the steps that a job needs for the shared ledger, if there is one.

    A bucket takes secrets. A folder in the workspace or the home is kept in GitHub's cache, and
    any other folder is the runner's own.
    """

    def __init__(self, ledger: SharedLedger | None, passed_in: Collection[str]) -> None:
        self.variables: dict[str, str] = {}
        self._cached_folder: str | None = None
        if ledger is None:
            return
        if ledger.scheme:
            names = [name for name in _VARIABLES.get(ledger.scheme, ()) if name not in passed_in]
            self.variables = from_repository(names, "LEDGER_")
            return
        folder = plain_text(ledger.folder)
        if not folder.startswith("/") and ".." not in folder.split("/"):
            self._cached_folder = folder

    def restore(self) -> list[Step]:
        """The steps before a job reads the ledger."""
        if self._cached_folder is None:
            return []
        return [_cache_step("restore", self._cached_folder, restore_keys="truegreen-ledger-")]

    def save(self) -> list[Step]:
        """The steps after a job has written to it."""
        folder = self._cached_folder
        if folder is None:
            return []
        # Each cache starts from the one before, so old objects would be carried along for ever.
        prune = f"find {_for_shell(folder)}/v* -type f -mtime +{_KEPT_DAYS} -delete || true"
        return [run("Drop old objects", prune), _cache_step("save", folder)]

    def notes(self) -> Iterator[str]:
        """What is left for the user to do."""
        if not self.variables:
            return
        secrets = ", ".join(f"LEDGER_{name}" for name in self.variables)
        yield (
            f"Give the repository the secrets {secrets} that apply, for reading the shared ledger."
            f" Give the environment {ENVIRONMENT} those that may write, under the same names,"
            " and let only the main branch deploy to it."
        )


def _for_shell(folder: str) -> str:
    if folder.startswith("~/"):
        return '"$HOME"/' + shlex.quote(folder.removeprefix("~/"))
    return "./" + shlex.quote(folder)


def _cache_step(action: str, folder: str, **inputs: str) -> Step:
    if not folder.startswith("~/"):
        folder = f"{expression('github.workspace')}/{folder}"
    key = f"truegreen-ledger-{expression('github.run_id')}-{expression('github.run_attempt')}"
    return uses(f"actions/cache/{action}@v5", path=folder, key=key, **inputs)
