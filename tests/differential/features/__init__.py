"""What projects are made of.

A *chain* is a test that gets a value from a *source*, through some *hops*. Each source and hop has a module that
exports `value()`. A *scene* brings its own tests, for what takes several of them.

In a feature's paths and texts, THIS stands for its own name, and INNER for that of the next module in the chain.
The numbers 1001 to 1009 become others that no other feature has, so that edits can find them.
In truegreen.toml, HERE stands for the project's folder.
"""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Feature:
    name: str
    # As `files.changed` takes them.
    files: dict
    # Ordinary edits that only make sense here, by their descriptions. Those in `edits.py` apply too.
    edits: dict = field(default_factory=dict)
    # Words from the traits of the runner and the runtime, all of which must hold where the feature's code runs.
    needs: str = ""
    # More arguments for the project's test command.
    args: tuple = ()
    # What a source's `value()` returns, as text.
    value: str = "1001"
    # For a hop that leaves the runner's own loader: whether plain `node` or `python` loads the next module.
    starts: str | None = None
    # The row of the report in which its edits count.
    kind: str = "code and data"
