"""Makes one usage of a file's fresh cases and of those that were left out."""

from collections.abc import Mapping

from msgspec import structs

from truegreen.ledger.fingerprints import Fingerprints
from truegreen.ledger.passes import FilePass
from truegreen.model.cases import CaseUsage, leaving_names, without_functions
from truegreen.model.changes import Change
from truegreen.model.layers import Modules, united_modules, with_modules
from truegreen.model.usage import Usage, combined
from truegreen.plan.cases import common_modules, with_functions
from truegreen.syntax.fingerprint import Fingerprint


class Renumbering:
    """Finds the functions of an earlier tree in the one under test. `changes` lie between them."""

    def __init__(self, changes: Mapping[str, Change], fingerprints: Fingerprints) -> None:
        self.changes = changes
        self._fingerprints = fingerprints
        self._tables: dict[str, dict[int, list[int]]] = {}

    def of(self, path: str, ran: tuple[int, ...] | None) -> tuple[int, ...] | None:
        """The new indexes of unchanged functions, and perhaps more. None stands for all."""
        if ran is None or path not in self.changes:
            return ran
        if path not in self._tables:
            self._tables[path] = _table(*self._versions(path))
        table = self._tables[path]
        if not all(table.get(index) for index in ran):
            return None
        return tuple(sorted({new for index in ran for new in table[index]}))

    def keeps_imports(self, path: str) -> bool:
        """Whether a changed module asks for the same others."""
        old, new = self._versions(path)
        if old is None or new is None:
            return False
        return old.imports == new.imports and old.requests == new.requests

    def _versions(self, path: str) -> tuple[Fingerprint | None, Fingerprint | None]:
        change = self.changes[path]
        if not change.before or not change.after:
            return None, None
        get = self._fingerprints.get
        return get(path, change.before), get(path, change.after)


def carried_over(found: FilePass, fresh: Usage, renumbering: Renumbering) -> Usage | None:
    """The usage of the whole file. It has met only whom the earlier pass had met.

    None if a module that only the cases which were left out load may now load others.
    """
    assert found.usage
    changed = [path for path in renumbering.changes if path in found.usage.modules]
    if any(path not in fresh.modules and not renumbering.keeps_imports(path) for path in changed):
        return None
    old_common = common_modules(found.usage)
    renumbered = {path: renumbering.of(path, old_common[path]) for path in changed}
    common = united_modules([common_modules(fresh), with_modules(old_common, renumbered)])
    cases = _cases(found.usage, fresh, renumbering)
    if cases is None:
        return None
    # Those that were left out met what such a case left then, though it seemed tidy this time.
    known_to_leave = set(leaving_names(found.usage.cases))
    seem_tidy = [case for case in cases if case.name in known_to_leave and not case.leaves]
    common = _with_all(common, seem_tidy)

    packages = None
    if found.packages is not None:
        packages = tuple(sorted(found.packages))
    earlier = structs.replace(found.usage, lent=tuple(sorted(found.lent)), packages=packages)
    return structs.replace(
        combined([fresh, earlier]),
        modules=_with_all(common, cases),
        cases=without_functions(cases, common),
        written=tuple(sorted({*fresh.written, *earlier.written})),
        follows=earlier.follows,
        met=earlier.met,
        imprints=earlier.imprints,
    )


def _cases(before: Usage, fresh: Usage, renumbering: Renumbering) -> list[CaseUsage] | None:
    earlier = {case.name: case for case in before.cases}
    cases = []
    for case in fresh.cases:
        if not case.is_reused:
            cases.append(case)
            continue
        functions = {}
        for path, ran in earlier[case.name].functions.items():
            renumbered = renumbering.of(path, ran)
            if renumbered is None:
                return None
            functions[path] = renumbered
        cases.append(structs.replace(earlier[case.name], functions=functions))
    return cases


def _with_all(modules: Modules, cases: list[CaseUsage]) -> Modules:
    for case in cases:
        modules = with_functions(modules, case)
    return modules


def _table(old: Fingerprint | None, new: Fingerprint | None) -> dict[int, list[int]]:
    """A function that ran has kept its name and its body. One that was only looked at, its name."""
    if old is None or new is None:
        return {}
    by_name: dict[str, list[int]] = {}
    for index, body in enumerate(new.bodies):
        by_name.setdefault(body.name, []).append(index)
    table = {}
    for index, body in enumerate(old.bodies):
        namesakes = by_name.get(body.name, [])
        table[index] = [one for one in namesakes if new.bodies[one].digest == body.digest]
        for use in (1, 2, 3):
            table[use * len(old.bodies) + index] = [
                use * len(new.bodies) + one for one in namesakes
            ]
    return table
