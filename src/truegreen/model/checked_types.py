"""What a type checker had before it while it compiled the modules of one test file."""

from collections.abc import Sequence

from msgspec import Struct

from truegreen.model.trace import sorted_union

_TYPESCRIPT = (".ts", ".tsx", ".mts", ".cts")


class CheckedTypes(Struct, frozen=True):
    """The TypeScript files of the tree in the checker's *program*, by what they were to the test.

    All is empty if the compiler took each module on its own, and checked nothing.
    """

    # The modules that it compiled, the files that declare something global, and all that these
    # import, be it only for types.
    reached: tuple[str, ...] = ()
    # Those that the tsconfig names, which are in the program whatever imports them.
    roots: tuple[str, ...] = ()
    # Any other that the checker has read.
    others: tuple[str, ...] = ()
    # The folders in which it looked for roots.
    folders: tuple[str, ...] = ()

    def files(self) -> set[str]:
        """All of the files."""
        return {*self.reached, *self.roots, *self.others}


def is_typescript(path: str) -> bool:
    """Whether a path is that of a TypeScript source or declaration."""
    return path.endswith(_TYPESCRIPT)


def joined_types(parts: Sequence[CheckedTypes]) -> CheckedTypes:
    """What stands for all of these. A root is only what each of them has for one."""
    roots = set(parts[0].roots)
    files: set[str] = set()
    for part in parts:
        roots.intersection_update(part.roots)
        files |= part.files()
    return CheckedTypes(
        reached=sorted_union(part.reached for part in parts),
        roots=tuple(sorted(roots)),
        others=tuple(sorted(files - roots)),
        folders=sorted_union(part.folders for part in parts),
    )
