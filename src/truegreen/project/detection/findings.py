"""What detection makes of a project: the gates that it proposes, and the checks that it leaves."""

from msgspec import Struct

from truegreen.config.gates import GateTable


class Proposal(Struct, frozen=True):
    """A gate that the project's files call for."""

    # The start of its name.
    stem: str
    gate: GateTable
    # Where the project runs it, for people.
    source: str = ""
    # It is not all that runs some package's tests, so it is left out if its program is missing.
    is_further: bool = False


class Skipped(Struct, frozen=True):
    """A check that was seen and got no gate."""

    what: str
    # It is worded to fit one check or several.
    reason: str
    # The gate that a user who wants it could write.
    proposal: Proposal | None = None


class Findings(Struct):
    """Both lists, for one folder or a whole tree."""

    proposals: list[Proposal] = []
    skipped: list[Skipped] = []
    # Whether a commit hook of the project's rewrites files.
    hook_fixes: bool = False

    def add(self, other: "Findings") -> None:
        """Takes in another's."""
        self.proposals += other.proposals
        self.skipped += other.skipped
        self.hook_fixes |= other.hook_fixes
