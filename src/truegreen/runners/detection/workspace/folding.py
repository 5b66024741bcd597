"""Folds the gates that many packages have for one script into a few tables."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from msgspec import Struct, structs

from truegreen.config.gates import GateTable
from truegreen.config.globs import literal
from truegreen.config.workspace.expansion import GLOB_KEYS
from truegreen.config.workspace.tables import Member, PackageTable
from truegreen.project.detection.findings import Proposal

_LONGEST_NAME = 30


class Stemmed(Struct, frozen=True):
    """A table, and the start of its name."""

    stem: str
    table: PackageTable


def in_any_package(gate: GateTable) -> PackageTable:
    """The table that stands for this gate in the gate's own folder."""
    keys: dict[str, Any] = structs.asdict(gate)
    del keys["dir"]
    for key in GLOB_KEYS:
        if keys[key]:
            keys[key] = tuple(_from_package(glob, gate.folder) for glob in keys[key])
    return PackageTable(**keys)


def stemmed(proposal: Proposal, **keys: Any) -> Stemmed:
    """A package's proposal as a table, with these keys in place of its own."""
    return Stemmed(proposal.stem, structs.replace(in_any_package(proposal.gate), **keys))


def fold(
    script: str, whole: PackageTable, wanted: Sequence[tuple[Member, list[Stemmed]]]
) -> tuple[PackageTable, list[Stemmed]]:
    """The table that runs a script `whole`, and those that replace it where packages want others.

    The packages with the same script and the same gates share their tables. The commonest for a
    text of the script also serve the packages to come, if there is more than one to go by.
    """
    general = _like_most(whole, [one.table for _, tables in wanted for one in tables])
    groups: dict[tuple[str, str], list[Member]] = {}
    for member, tables in wanted:
        groups.setdefault((member.scripts[script], repr(tables)), []).append(member)
    tables_of = {member.folder: tables for member, tables in wanted}
    replacing = []
    served: set[str] = set()
    for (text, _), members in sorted(groups.items(), key=lambda group: -len(group[1])):
        folders = [member.folder for member in members]
        tables = tables_of[folders[0]]
        if _general_will_do(general, text, tables, len(folders)):
            served.add(text)
            continue
        alike = [member.folder for member, _ in wanted if member.scripts[script] == text]
        place: dict[str, Any] = {"dir": any_of(folders)}
        if text not in served and len(folders) > 1:
            place = {"skip": tuple(literal(one) for one in alike if one not in folders)}
        served.add(text)
        replacing += [_with_keys(one, where=text, **place) for one in tables]
    return general, replacing


def fold_by_files(
    proposals: Sequence[Proposal], having: tuple[str, ...]
) -> tuple[Stemmed, list[Proposal]]:
    """A table for the commonest of these gates, and the gates that it does not stand for."""
    forms = [repr(stemmed(proposal)) for proposal in proposals]
    [(commonest, _)] = Counter(forms).most_common(1)
    others = [one for one, form in zip(proposals, forms, strict=True) if form != commonest]
    skip = tuple(literal(one.gate.folder) for one in others)
    return stemmed(proposals[forms.index(commonest)], having=having, skip=skip), others


def any_of(folders: Sequence[str]) -> str:
    """One glob for these folders."""
    globs = [literal(folder).replace(",", "\\,") for folder in folders]
    if len(globs) == 1:
        return globs[0]
    return "{" + ",".join(globs) + "}"


def fewest_globs(folders: Collection[str], others: Collection[str]) -> tuple[str, ...]:
    """Globs for these packages and none of the others. Several in one folder share a glob."""
    return tuple(dict.fromkeys(_globs_for(sorted(folders), others)))


def free_name(stem: str, taken: Collection[str]) -> str:
    """A name for a table that starts with the stem."""
    stem = re.sub(r"[^\w:.-]+", "-", stem).strip(":.-")[:_LONGEST_NAME] or "script"
    name = stem
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}-{number}"
    return name


def renamed(needs: Iterable[str], names: Mapping[str, str]) -> tuple[str, ...]:
    """The needs, with the name of its table in place of each script's. One with none is dropped."""
    found = []
    for need in needs:
        sign, name = re.findall(r"(\^?)(.*)", need)[0]
        script, _, package = name.rpartition(":")
        if name in names:
            found.append(sign + names[name])
        elif script in names:
            found.append(f"{names[script]}:{package}")
    return tuple(found)


def _globs_for(folders: list[str], others: Collection[str]) -> Iterator[str]:
    for folder in folders:
        parts = folder.split("/")
        above = ["/".join(parts[:length]) + "/" for length in range(1, len(parts))]
        whole = [one for one in above if not any(other.startswith(one) for other in others)]
        if whole and sum(one.startswith(whole[0]) for one in folders) > 1:
            yield literal(whole[0]) + "**"
        else:
            yield literal(folder)


def _like_most(whole: PackageTable, tables: list[PackageTable]) -> PackageTable:
    """The table with the commonest needs and outputs. Its stage is `commit` in doubt."""
    [((needs, outputs), _)] = Counter((one.needs, one.outputs) for one in tables).most_common(1)
    stage = tables[0].stage
    if any(table.stage != stage for table in tables):
        stage = "commit"
    return structs.replace(whole, needs=needs, outputs=outputs, stage=stage)


def _general_will_do(general: PackageTable, text: str, tables: list[Stemmed], users: int) -> bool:
    """To start a command without the package manager is not worth a table for one package."""
    forms = [structs.replace(general, script=None)]
    if users == 1:
        forms.append(structs.replace(general, script=None, run=text))
    return len(tables) == 1 and structs.replace(tables[0].table, fix=None) in forms


def _with_keys(one: Stemmed, **keys: Any) -> Stemmed:
    return Stemmed(one.stem, structs.replace(one.table, **keys))


def _from_package(glob: str, folder: str) -> str:
    sign = "!" if glob.startswith("!") else ""
    path = glob.removeprefix("!")
    inside = f"{literal(folder)}/"
    if path.startswith(inside):
        return sign + path.removeprefix(inside)
    return f"{sign}/{path}"
