"""Hook managers take unstaged edits out of the working tree while a hook runs.

They put them back as a patch, which must still fit.
"""

import os
from collections.abc import Collection

from truegreen.features.fix.applying import ConflictError
from truegreen.git.merging import paths_in_patch
from truegreen.git.repository import Repository
from truegreen.model.verdict import Diagnostic


def must_leave_index() -> bool:
    """Whether pre-commit or prek runs the hook, which do not tell what they have hidden.

    If their patch does not fit, they take the files from the index and try again. With a fix in
    the index that fails too, and the edits are gone from the working tree.
    """
    return bool(os.environ.get("PRE_COMMIT"))


def require_no_hidden_edits(repository: Repository, paths: Collection[str]) -> None:
    """Raises `ConflictError` if lefthook or lint-staged has hidden an edit to one of these.

    Their patches have no context, so after a fix an added line would land in the wrong place.
    """
    patches = [
        *repository.common_dir.glob("info/lefthook-unstaged*.patch"),
        *repository.git_dir.glob("lint-staged_unstaged.patch"),
    ]
    for patch in sorted(patches):
        for path in paths_in_patch(repository, patch):
            if path in paths:
                message = f"a hook manager holds its unstaged edits, in {patch}"
                hint = "Nothing was changed. Run `truegreen fix --staged`, and commit again."
                raise ConflictError(Diagnostic("fix-conflict", message, hint, path))
