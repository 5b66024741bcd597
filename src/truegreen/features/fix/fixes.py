"""What the fixers have done to a tree, as values."""

from collections.abc import Mapping, Sequence

from msgspec import Struct, structs

from truegreen.execute.endings import Finding
from truegreen.git.tree import Tree
from truegreen.model.verdict import Diagnostic


class FileFix(Struct, frozen=True, kw_only=True):
    """The change to one file. Both contents are as a fresh clone would have them on disk."""

    # None for a new file.
    before: bytes | None
    after: bytes
    # A fixer that writes a new file in the old one's place drops this bit by accident.
    # So it is only ever added.
    makes_executable: bool = False
    # The gates whose fixers changed it.
    gates: tuple[str, ...] = ()

    @property
    def is_change(self) -> bool:
        """False if a later fixer has undone what an earlier one did."""
        return self.after != self.before or self.makes_executable

    def then(self, later: "FileFix") -> "FileFix":
        """This change and a later one, as one."""
        return structs.replace(
            later,
            before=self.before,
            makes_executable=self.makes_executable or later.makes_executable,
            gates=(*self.gates, *later.gates),
        )


class Fixes(Struct, frozen=True, kw_only=True):
    """The result of one fixer, or of several in turn."""

    # The tree with the fixes. It lies in our own store.
    tree: Tree
    files: Mapping[str, FileFix] = {}
    # What went wrong with a fixer.
    findings: Sequence[Finding] = ()
    # What a fixer did that is not among `files`.
    warnings: Sequence[Diagnostic] = ()

    def then(self, later: "Fixes") -> "Fixes":
        """These fixes and those that were made to their tree, as one."""
        files = dict(self.files)
        for path, fix in later.files.items():
            if path in files:
                files[path] = files[path].then(fix)
            else:
                files[path] = fix
        return Fixes(
            tree=later.tree,
            files={path: fix for path, fix in files.items() if fix.is_change},
            findings=(*self.findings, *later.findings),
            warnings=(*self.warnings, *later.warnings),
        )
