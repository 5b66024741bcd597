"""Runs `truegreen coverage`, and reads its captures with nothing but V8's own ranges."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from tests.support.project import Result


@dataclass
class Collected:
    result: Result
    folder: Path
    layer: dict

    @property
    def missing(self):
        return sorted((found["path"] or "", found["id"]) for found in self.layer["missing"])

    @property
    def statuses(self):
        return {test["file"]: test["status"] for test in self.result.gate(self.layer["gate"])["tests"]}

    def skipped(self, file):
        return next(t["skipped_titles"] for t in self.result.gate(self.layer["gate"])["tests"] if t["file"] == file)

    def branches(self, path):
        """How many of a source's arms the report calls proven, and how many there are."""
        [found] = [file["branches"] for file in self.result.json["files"] if file["path"] == path]
        return found["proven"], found["total"]

    def text(self, name):
        content = (self.folder / "texts" / name).read_bytes()
        assert hashlib.sha256(content).hexdigest() == name
        return content.decode()

    def scripts(self, test=None):
        for capture in self.layer["captures"]:
            if capture["kind"] == "v8" and test in (None, capture["test"]):
                yield from json.loads((self.folder / capture["file"]).read_bytes())["result"]

    def count(self, marker, test=None):
        """How often the code at `marker` ran, in all the scripts that hold it once."""
        total = 0
        for script in self.scripts(test):
            text = self.text(script["text"])
            if text.count(marker) != 1:
                continue
            at = len(text[: text.index(marker)].encode("utf-16-le")) // 2
            assert max(function["ranges"][0]["endOffset"] for function in script["functions"]) <= len(text) * 2
            around = [
                (found["endOffset"] - found["startOffset"], found["count"], function["isBlockCoverage"])
                for function in script["functions"]
                for found in function["ranges"]
                if found["startOffset"] <= at < found["endOffset"]
            ]
            _, count, has_blocks = min(around, default=(0, 0, False))
            assert has_blocks or not count
            total += count
        return total


def collect(project, *gates):
    """The layer of each gate, or of the only one."""
    result = project.truegreen("coverage", "--keep-going", "--format", "json")
    print(project.truegreen("show").text)
    folders = [result.run_dir / "captures" / gate for gate in gates or [result.gate()["name"]]]
    layers = [Collected(result, folder, json.loads((folder / "layer.json").read_bytes())) for folder in folders]
    return layers if gates else layers[0]
