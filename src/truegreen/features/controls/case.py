"""One control, as it stands on one tree."""

from collections.abc import Iterable
from functools import cached_property

from truegreen.config.controls import Control
from truegreen.features.controls.baseline import Part
from truegreen.features.controls.edits import apply_edits, line_of_edit
from truegreen.git.tree import Tree
from truegreen.model.suite import TestFile


def regular_files(tree: Tree, paths: Iterable[str]) -> dict[str, bytes]:
    """The contents of those of `paths` that are files, and neither symlinks nor submodules."""
    wanted = [path for path in dict.fromkeys(paths) if path in tree.blobs]
    return dict(
        tree.read_files(
            path for path in wanted if path not in tree.links and path not in tree.submodules
        )
    )


class Case:
    """Raises `StaleControl`."""

    def __init__(
        self, name: str, control: Control, parts: list[Part], originals: dict[str, bytes]
    ) -> None:
        self.name, self.control, self.parts, self.originals = name, control, parts, originals
        self.edited = apply_edits(control.all_edits, originals)

    @property
    def tests(self) -> dict[str, list[TestFile]]:
        """What each of its gates is to run."""
        gates = dict.fromkeys(part.gate for part in self.parts if part.gate)
        return {
            gate: list(
                dict.fromkeys(
                    test for part in self.parts if part.gate == gate for test in part.tests
                )
            )
            for gate in gates
        }

    @property
    def place(self) -> tuple[str, int]:
        """The file and line of the first edit."""
        edit = self.control.all_edits[0]
        return edit.file, line_of_edit(edit, self.originals[edit.file])

    @cached_property
    def written(self) -> frozenset[str]:
        """The words that the edit brings in."""
        from truegreen.features.controls.effects import new_words

        return new_words(self.originals, self.edited)

    @cached_property
    def reaches_further(self) -> bool:
        """The edit may use code that the unedited tree's graph and fingerprints know no way to."""
        from truegreen.features.controls.effects import adds_references

        return adds_references(self.originals, self.edited)
