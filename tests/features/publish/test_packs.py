import os
import random
import sys

import pytest

from truegreen.ledger import shared
from truegreen.ledger.outputs import OutputFile, Outputs
from truegreen.ledger.packs import Pack, Proof, joined_proof, packed, unpacked
from truegreen.ledger.passes import Settled
from truegreen.ledger.seal import seal, unseal
from truegreen.ledger.stores import FolderStore, Unavailable
from truegreen.project.installed.content_hashes import program_fingerprint
from truegreen.state.cache import Cache


def pack_of(key="key", whole="abc"):
    return Pack(tree="abc", proofs=[Proof(gate="unit", key=key, facets={}, whole=whole)])


def test_no_damage_goes_unseen():
    content, dice = packed(pack_of(), "published"), random.Random(1)
    assert unpacked(content, "published", "abc") == pack_of()
    assert unpacked(content, "published", "abd") is None and unpacked(content, "shard", "abc") is None
    for at in range(len(content)):
        flipped = content[:at] + bytes([content[at] ^ dice.randint(1, 255)]) + content[at + 1 :]
        assert unpacked(flipped, "published", "abc") is None and unpacked(content[:at], "published", "abc") is None
    assert unseal(seal(bytes(2000)), bytes, most_bytes=1000) is None


def test_a_tree_gets_another_object_only_for_something_new(tmp_path):
    def publish(pack):
        return shared.Packs(FolderStore(tmp_path), 60).publish(pack)[-1]

    partial = pack_of(whole=None)
    assert [*map(publish, (partial, partial, pack_of(), pack_of(), partial, pack_of("mac")))] == [*"001102"]
    assert [publish(pack_of(str(n))) for n in range(5)] == [*"34567"]
    with pytest.raises(Unavailable, match="8 objects"):
        publish(pack_of("ninth"))


def test_a_pack_past_the_limit_is_neither_written_nor_read(tmp_path, monkeypatch):
    shared.Packs(FolderStore(tmp_path), 60).publish(pack_of())
    monkeypatch.setattr(shared, "MOST_BYTES", 20)
    packs = shared.Packs(FolderStore(tmp_path), 60)
    assert list(packs.of("abc")) == [] and packs.damaged == ["v1/abc.0"]
    with pytest.raises(Unavailable, match="larger"):
        packs.publish(pack_of("other"))


def test_shards_are_whole_only_if_all_are_and_they_saw_the_same_installation():
    def part(whole="abc", lent=1):
        return Proof(gate="unit", key="key", facets={}, whole=whole, settled=Settled([], {"node_modules/a": lent}))

    assert joined_proof([part(), part()], is_all=True).whole == "abc"
    assert joined_proof([part(), part()], is_all=False).whole is None
    assert joined_proof([part(), part(whole=None)], is_all=True).whole is None
    assert joined_proof([part(), part(lent=2)], is_all=True).whole is None


@pytest.mark.parametrize(
    ("files", "is_taken"),
    [
        ({"out/a": b"1", "out/b": "a", os.fsdecode(b"out/\xff"): b""}, True),
        ({"src/a": b"1"}, False),
        ({"out/.git/config": b"1"}, False),
        ({"out/a": "/usr"}, False),
        ({"out/a": "../.."}, False),
        ({"out/a": "..", "out/b": "a/.."}, False),
    ],
)
def test_outputs_from_elsewhere_stay_within_their_globs_and_their_slot(tmp_path, files, is_taken):
    for path, content in files.items():
        (file := tmp_path / "built" / path).parent.mkdir(parents=True, exist_ok=True)
        file.symlink_to(content) if isinstance(content, str) else file.write_bytes(content)
    theirs, ours = Outputs(tmp_path / "theirs"), Outputs(tmp_path / "ours")
    name = theirs.keep(tmp_path / "built", files)
    sent = theirs.files(name, 100)
    assert theirs.files(name, 0) is None
    assert not ours.adopt(name, [*sent[1:], OutputFile(sent[0].path, "file", b"altered")], ("out/**",))
    assert ours.adopt(name, sent, ("out/**",)) == ours.has(name) == is_taken


def test_no_output_is_written_by_its_path_or_through_a_link(tmp_path):
    (outside := tmp_path / "outside").mkdir()
    through = [OutputFile("a", "link", bytes(outside)), OutputFile("a/b", "file", b"")]
    for files in (through, [OutputFile(f"{outside}/b", "file", b"")], [OutputFile("../../outside/b", "file", b"")]):
        assert not Outputs(tmp_path / "ours").adopt("0" * 32, files, ("**",))
    assert list(outside.iterdir()) == []


def test_a_launcher_counts_with_what_it_starts(tmp_path):
    def marks(name, version):
        prefix = tmp_path / name
        files = {
            "pyvenv.cfg": "",
            "bin/mypy": f"#!{prefix}/bin/python3\nimport mypy\n",
            f"lib/python3.{sys.version_info.minor}/site-packages/mypy-{version}.dist-info/RECORD": name,
            "lib/node_modules/npm/bin/cli.js": "#!/usr/bin/env node\n",
            "lib/node_modules/npm/package.json": str(version),
            "bin/wrapper": "#!/bin/sh\n",
        }
        for path, text in files.items():
            (prefix / path).parent.mkdir(parents=True, exist_ok=True)
            (prefix / path).write_text(text)
        os.utime(prefix / "bin/wrapper", (version, version))
        programs = ("bin/mypy", "lib/node_modules/npm/bin/cli.js", "bin/wrapper")
        return [program_fingerprint(prefix / path, Cache(tmp_path / "cache")) for path in programs]

    here, there, upgraded = marks("here", 1), marks("there", 1), marks("upgraded", 2)
    assert here == there and all(old != new for old, new in zip(here, upgraded, strict=True))
