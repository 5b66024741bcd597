"""The findings that a rule accepts, since they were there when it was made."""

import re
from collections import defaultdict

from truegreen.model.rules import Finding, baseline_lines_in
from truegreen.model.words import plain

# A line number in a message would change with every edit above it.
_LINE_NUMBER = re.compile(r"(?<=\w):\d+\b")


def line_for(finding: Finding) -> str:
    """How a baseline's file spells a finding."""
    return plain(f"{finding.path}: {_LINE_NUMBER.sub('', finding.message)}").strip()


class Baseline:
    """Each line accepts one finding. So a second of the same kind in one file is new."""

    def __init__(self, path: str, text: str) -> None:
        self._path = path
        self._unused: dict[str, list[int]] = defaultdict(list)
        self._accepted: set[Finding] = set()
        for number, line in baseline_lines_in(text):
            self._unused[line].append(number)

    def accepts(self, finding: Finding) -> bool:
        """Whether a line accepts it. That line is then used up."""
        numbers = self._unused.get(line_for(finding))
        if numbers and finding not in self._accepted:
            numbers.pop(0)
            self._accepted.add(finding)
        return finding in self._accepted

    def mended(self) -> list[Finding]:
        """A finding for each line that accepts nothing, and so could let a new fault in."""
        message = "this is no longer found: remove the line"
        numbers = [number for unused in self._unused.values() for number in unused]
        return [Finding(path=self._path, line=number, message=message) for number in numbers]
