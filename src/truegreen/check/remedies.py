"""Which reasons to run count as one cause, and what the user can do about each."""

from collections.abc import Sequence

from msgspec import Struct

from truegreen.config.globs import matcher
from truegreen.model.plan import Reason, Why
from truegreen.model.words import some
from truegreen.plan.inputs import GateInputs


class Advice(Struct, frozen=True):
    """A cause in words, and its remedy. In the tables, both have places for names."""

    message: str
    hint: str


class Topic(Struct, frozen=True):
    """What the reasons of one cause have in common. Their paths may differ."""

    kind: Why
    advice: Advice
    detail: str | None = None


_ADVICE = {
    Why.ALWAYS: Advice(
        "they are listed in select.always",
        "Take a test out of `select.always` if it depends only on files of the tree.",
    ),
    Why.OLD_PASS: Advice(
        "their passes were the oldest, and the watch was idle",
        "Nothing is needed: only an idle `watch` runs them again.",
    ),
    Why.FAILED_LAST: Advice(
        "they did not pass cleanly when last run",
        "Mend what fails or is flaky. A file is reused again once it has passed without a retry.",
    ),
    Why.NO_REUSE: Advice(
        "no pass of {gates} is ever reused",
        "A gate with the network or `reuse = false` keeps no pass. "
        "Set `reuse = true` if only the tree decides its result.",
    ),
    Why.NO_BASE: Advice(
        "there is no earlier pass to go by",
        "Nothing to do here: later checks reuse what passes. "
        "In CI, give `--base` or a shared `[ledger]`.",
    ),
    Why.KEY_CHANGED: Advice(
        "the key of {gates} changed: {detail}",
        "Nothing to do if you meant that. If it recurs, keep what is named the same between runs.",
    ),
    Why.INPUT: Advice(
        "{paths} changed, among the inputs of {gates}",
        'Narrow `inputs` if the command does not read that. Or give the gate `stage = "full"`.',
    ),
    Why.SHARED: Advice(
        "{paths} changed, which can affect all of {gates}",
        "Nothing to do: a manifest, a config, and the code that a config or a command names "
        "count for the whole gate.",
    ),
    Why.UNKNOWN: Advice(
        "{paths} changed, and nothing says what uses it",
        "List it in `select.docs` (which replaces the default list) if no test needs it, "
        "or tie it to its tests in `select.map`.",
    ),
    Why.REACHES: Advice(
        "the graph leads to them from {paths}",
        "Nothing to do if they depend on it. "
        "Where tests have no pass, as in CI, a shared `[ledger]` narrows this to what they ran.",
    ),
    Why.OPEN: Advice(
        "they have no pass that holds, and the graph cannot list all that they use",
        "`truegreen why TEST` says what opens each. Declare computed imports in `select.loads`, "
        "give the gate `inputs`, or in CI use a shared `[ledger]`.",
    ),
    Why.SERVED: Advice(
        "{paths} changed, and the pages that they open may be made of it",
        'Give {gates} `inputs` that name only the app, or `stage = "full"`.',
    ),
    Why.FUNCTION: Advice(
        "they ran code that changed in {paths}",
        "Nothing to do: these are the tests of the change.",
    ),
    Why.TOP_LEVEL: Advice(
        "they load {paths}, whose top level changed",
        "Move code that often changes into a function. Only the tests that call it then rerun.",
    ),
    Why.NAME: Advice(
        "they may use a name that changed in {paths}",
        "Nothing to do if they use it. A module that is passed on whole uses all of its names, "
        "so import by name.",
    ),
    Why.LOADED: Advice(
        "they load {paths}, where any edit counts",
        "Split the module, so that fewer tests load what changes. A runner that checks types, "
        "or has an unknown compiler plugin, takes every module whole.",
    ),
    Why.READ: Advice(
        "they read {paths}, which changed",
        "Nothing to do if they need all of it. Otherwise give each test a file of its own to read.",
    ),
    Why.OPENED: Advice(
        "{paths} changed, and was opened while they ran",
        "Nothing to do if they need it. Otherwise find the plugin or the tool that opens it.",
    ),
    Why.LISTED: Advice(
        "they list the folder of {paths}, which came or went",
        "Have the tests list a narrower folder, or name their files.",
    ),
    Why.PROBED: Advice(
        "they may have looked for {paths}, which came, went or changed its mode",
        "Nothing to do: an edit to a file's content alone does not cause this.",
    ),
    Why.SHADOWED: Advice(
        "an import may now find the new {paths} in place of another module",
        "Nothing to do: this happens only when the file is new.",
    ),
    Why.LINK: Advice(
        "the symlink or submodule {paths} changed",
        "Nothing to do: such a change counts for every test.",
    ),
    Why.LENT: Advice(
        "they used the installed {paths}, which changed",
        "Nothing to do after an install. If it recurs, find what rewrites that file.",
    ),
    Why.PACKAGE: Advice(
        "they depend on the package {detail}, which came, went or changed",
        "Nothing to do: only the tests that used a package, or looked for it, run again.",
    ),
    Why.OPAQUE: Advice(
        "they depend on all that was opened while they ran: {detail}",
        "Keep that to as few test files as you can, "
        'or move those files to a gate with `stage = "full"`.',
    ),
    Why.WITNESS: Advice(
        "they show that {paths} still loads",
        "The quickest test that loads a changed module runs. Give that module a quick test.",
    ),
    Why.PRECEDES: Advice(
        "they leave something behind that {paths} can meet",
        "Have each test clean up after itself, and write only to a temporary folder of its own.",
    ),
    Why.FOLLOWS: Advice(
        "they can meet what {paths} leaves behind",
        "Have that test clean up after itself, and write only to a temporary folder of its own.",
    ),
    Why.SHARES_PROCESS: Advice(
        "they share a process with files that run, and have no record",
        "Set `isolate = true` on a pytest gate, or in CI use a shared `[ledger]`.",
    ),
    Why.SHARES_SERVICE: Advice(
        "they share the service {detail} with files that run",
        "If no test file is helped or harmed by what another leaves there, "
        "set `independent_tests = true` under `[services.{detail}]`.",
    ),
    Why.THRESHOLD: Advice(
        "the runner's coverage threshold needs every file",
        'Set `thresholds = "full"` on {gates}, or move the threshold to `[coverage]`.',
    ),
    Why.DISTRUSTED: Advice(
        "they once failed where their pass would have been reused",
        "Mend the flaky test, or declare what it uses in `select.map`. "
        "Then run `truegreen gc --trust-again`.",
    ),
    Why.OUTSIDE: Advice(
        "{paths} is a symlink out of the tree, which counts as changed in every check",
        "Replace the link with the file, or take it out of the tree.",
    ),
    Why.UPSTREAM: Advice(
        "{paths} changed, which the gate {detail} builds from",
        "Narrow the `inputs` of {detail}, or move the tests that need no build to another gate.",
    ),
    Why.NEEDED: Advice(
        "another gate needs the outputs of {gates}",
        "Nothing to do here: they are kept for later checks. In CI, use a shared `[ledger]`.",
    ),
    Why.TRIGGER: Advice(
        "{paths} changed, which brings in the full gate {gates}",
        "Narrow the gate's `triggers`. With `triggers = []` it waits for a full run.",
    ),
    Why.PLAN_KEY: Advice(
        "the key of {gates} is not the one in the saved plan",
        "Give this machine the tools, installs and variables of the one that made the plan.",
    ),
}
_OF_SAVED_PLAN = Advice("the saved plan says so", "Run `truegreen plan` where that plan was made.")
_TRACED = Advice(
    "{paths} changed, which {gates} may depend on: {detail}",
    'Nothing to do if the command needs it. Otherwise give the gate `inputs`, or `stage = "full"`.',
)
_NO_INPUTS = Advice(
    "{paths} changed, and with no trace and no `inputs` any change runs {gates}",
    "Give each gate `inputs` that name the files which its command reads.",
)
_DECLARED_SHARED = Advice(
    "{paths} changed, which is listed in select.shared",
    "If only some tests depend on it, move it from `select.shared` to `select.map`.",
)
_OWN_FILE = Advice(
    "they changed themselves: {paths}",
    "Nothing to do: a file that is new or edited must run.",
)
_GONE = Advice(
    "they depended on {paths}, which is gone",
    "Nothing to do: they must show that they pass without it.",
)
# Of these kinds, each detail is a cause of its own.
_TOLD_APART_BY_DETAIL = (Why.KEY_CHANGED, Why.OPAQUE, Why.UPSTREAM)


def topic_of(reason: Reason, file: str | None, inputs: GateInputs) -> Topic:
    """The cause under which a reason is counted. `file` is None for a command."""
    path = reason.path or ""
    kind = reason.kind
    if kind is Why.INPUT and reason.detail:
        return Topic(kind, _TRACED, reason.detail)
    if kind is Why.INPUT:
        kind = _behind_changed_input(path, inputs)
    if kind is Why.INPUT and inputs.gate.config.inputs is None:
        return Topic(kind, _NO_INPUTS)
    if kind is Why.SHARED and matcher(inputs.gate.context.policy.select.shared)(path):
        return Topic(kind, _DECLARED_SHARED)
    if kind in (Why.LOADED, Why.REACHES) and path == file:
        return Topic(kind, _OWN_FILE)
    if kind in (Why.LOADED, Why.READ, Why.REACHES) and not inputs.gate.context.tree.holds(path):
        return Topic(kind, _GONE)
    advice = _ADVICE.get(kind, _OF_SAVED_PLAN)
    if kind in _TOLD_APART_BY_DETAIL:
        return Topic(kind, advice, reason.detail)
    return Topic(kind, advice)


def _behind_changed_input(path: str, inputs: GateInputs) -> Why:
    """A command names the input that changed even where no `inputs` could have spared it."""
    if not inputs.gate.reuses and inputs.base is None:
        return Why.NO_REUSE
    if inputs.kinds.shared(path):
        return Why.SHARED
    return Why.INPUT


def advice_on(topic: Topic, gates: Sequence[str], paths: Sequence[str]) -> Advice:
    """The topic's words, with the names of these gates and paths in their places."""
    names = {"gates": some(gates), "paths": some(paths), "detail": topic.detail}
    return Advice(topic.advice.message.format_map(names), topic.advice.hint.format_map(names))
