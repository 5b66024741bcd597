"""Works out what an expression refers to, within one file."""

from truegreen.syntax.facts import GAP
from truegreen.syntax.outline.constants import Constants, is_concatenation
from truegreen.syntax.outline.facts import (
    COMPUTED,
    GLOBAL,
    OWN,
    RESULT,
    UNKNOWN,
    Label,
    Origin,
    Pieces,
    is_imported,
)
from truegreen.syntax.outline.scopes import Scopes, Variable
from truegreen.syntax.terms.term import THIS, Kind, Term, is_operator

Origins = tuple[Origin, ...]
NOTHING_KNOWN: Origins = ((UNKNOWN,),)
DEFINITIONS = (Kind.FUNCTION, Kind.CLASS, Kind.OBJECT)
# The operators whose value is one of their operands.
SHORT_CIRCUITS = ("||", "&&", "??")

_GLOBAL_OBJECTS = ("globalThis", "window", "self", "global", "__builtins__")
# The functions that import the module which their argument names.
_LOADERS = {
    (GLOBAL, "require"),
    (GLOBAL, "import"),
    (GLOBAL, "__import__"),
    (GLOBAL, "module", "require"),
    (GLOBAL, "process", "getBuiltinModule"),
    ("importlib", "import_module"),
    ("sys", "modules", "get"),
}
_SYS_MODULES: Origins = (("sys", "modules"),)
# The functions whose result stands for their argument.
_PASS_THROUGH = ("__importDefault", "__importStar", "_interopRequireDefault", "freeze")
_LONGEST_ORIGIN = 12
_MOST_ORIGINS = 24
_DEEPEST_PIECE = 12


class Resolver:
    """Follows a program's variables and aliases to modules, globals and its own definitions."""

    def __init__(self, body: Term) -> None:
        self.scopes = Scopes(body)
        self.constants = Constants(self.scopes)
        # The label of each function, class and object that has one so far.
        self.labels: dict[Term, Label] = {}
        self._origins: dict[Term | Variable, Origins] = {}

    def label(self, definition: Term) -> Label:
        """A definition's label. One that has no name is given a number."""
        return self.labels.setdefault(definition, f"@{len(self.labels)}")

    def origins(self, term: Term) -> Origins:
        """All that the term may refer to."""
        if term not in self._origins:
            self._origins[term] = self._find_origins(term)
        return self._origins[term]

    def only_origin(self, term: Term) -> Origin:
        """What the term certainly refers to, which is unknown if it may be several things."""
        origins = self.origins(term)
        if len(origins) == 1:
            return origins[0]
        return (UNKNOWN,)

    def assigned_to(self, variable: Variable) -> Origins:
        """What the variable's values refer to, other than what it defines itself."""
        origins: list[Origin] = []
        for value in variable.values:
            if value.kind not in DEFINITIONS and value.text != "null":
                origins.extend(self.origins(value))
        return _distinct(origins)

    def loaded_by(self, call: Term) -> str | None:
        """The specifier, if this call imports a module."""
        if self._is_loader(call.parts[0]) and len(call.parts) > 1:
            return self.constants.text(call.parts[1])
        return None

    def pieces(self, term: Term, depth: int = 0) -> Pieces:
        """The string that a term folds to, with an origin for each part that is imported."""
        text = self.constants.text(term)
        if GAP not in text or depth > _DEEPEST_PIECE:
            return (text,)
        value = self.constants.resolve(term)
        if is_concatenation(value):
            pieces: Pieces = ()
            for part in value.parts:
                pieces += self.pieces(part, depth + 1)
            return pieces
        origin = self.only_origin(term)
        if is_imported(origin) and RESULT not in origin:
            return (origin,)
        return (text,)

    def _is_loader(self, callee: Term) -> bool:
        origin = self.only_origin(callee)
        if origin in _LOADERS or _is_created_require(origin):
            return True
        variable = self.scopes.variables.get(callee)
        if variable is None or not variable.is_top_level:
            return False
        return any(map(_is_created_require, self.assigned_to(variable)))

    def _find_origins(self, term: Term) -> Origins:
        kind = term.kind
        if kind is Kind.NAME:
            return self._of_name(term)
        if kind is Kind.MEMBER:
            return self._of_member(term)
        if kind is Kind.CALL:
            return self._of_call(term)
        if kind is Kind.MODULE:
            return ((term.text,),)
        if kind in DEFINITIONS:
            return ((OWN, *self.label(term).split(".")),)
        if kind is Kind.PARAMETER:
            return self._of_parameter(term)
        if kind is Kind.CHOICE or is_operator(term, *SHORT_CIRCUITS):
            one, other = term.parts[-2:]
            return _distinct([*self.origins(one), *self.origins(other)])
        if term.parts and (kind is Kind.AWAIT or is_operator(term, ",")):
            return self.origins(term.parts[-1])
        return NOTHING_KNOWN

    def _of_name(self, name: Term) -> Origins:
        variable = self.scopes.variables.get(name)
        if name.text == THIS:
            if variable is None:
                return NOTHING_KNOWN
            return self.origins(variable.values[0])
        if variable is None:
            return (_step((GLOBAL,), name.text),)
        if variable not in self._origins:
            self._origins[variable] = ((OWN, variable.label),)  # It may be defined by itself.
            self._origins[variable] = self._of_variable(variable)
        return self._origins[variable]

    def _of_variable(self, variable: Variable) -> Origins:
        own = (OWN, variable.label)
        origins: list[Origin] = []
        for origin in self.assigned_to(variable):
            if variable.is_top_level and _is_new_value(origin):
                origins.append(own)
            else:
                origins.append(origin)
        if not origins or holds_definition(variable):
            origins.insert(0, own)
        return _distinct(origins)

    def _of_member(self, member: Term) -> Origins:
        owner, key = member.parts
        name = self.constants.key(key)
        owners = self.origins(owner)
        if owners == _SYS_MODULES and key.kind is not Kind.KEY and name != COMPUTED:
            return ((name,),)
        return _distinct([_step(origin, name) for origin in owners])

    def _of_parameter(self, parameter: Term) -> Origins:
        if parameter in self.scopes.arguments:
            return self.origins(self.scopes.arguments[parameter])
        if parameter.parts:
            return (*NOTHING_KNOWN, *self.origins(parameter.parts[0]))
        return NOTHING_KNOWN

    def _of_call(self, call: Term) -> Origins:
        callee, *arguments = call.parts
        specifier = self.loaded_by(call)
        if specifier is not None:
            return self._of_import(specifier, arguments[0])
        callees = self.origins(callee)
        if arguments and any(origin[-1] in _PASS_THROUGH for origin in callees):
            return self.origins(arguments[0])
        return _distinct([_result_of(origin) for origin in callees])

    def _of_import(self, specifier: str, argument: Term) -> Origins:
        argument = self.constants.resolve(argument)
        if argument.kind is not Kind.CHOICE:
            return (_module(specifier),)
        return _distinct([_module(self.constants.text(branch)) for branch in argument.parts[1:]])


def holds_definition(variable: Variable) -> bool:
    """Whether one of its values is a function, a class or an object that is written there."""
    return any(value.kind in DEFINITIONS for value in variable.values)


def _module(specifier: str) -> Origin:
    if GAP in specifier:
        return (UNKNOWN,)
    return (specifier,)


def _result_of(callee: Origin) -> Origin:
    """`f.bind()` is as good as `f`."""
    if callee[-1] == "bind":
        return callee[:-1]
    return _step(callee, RESULT)


def _step(origin: Origin, key: str) -> Origin:
    """Of what is unknown, only the last two steps are kept."""
    if key == "prototype":
        return origin
    if origin == (GLOBAL,) and key in _GLOBAL_OBJECTS:
        return origin
    if origin[0] != UNKNOWN and len(origin) <= _LONGEST_ORIGIN:
        return (*origin, key)
    if key == RESULT:
        return (UNKNOWN,)
    steps = origin[1:]
    return (UNKNOWN, *steps[-1:], key)


def _is_created_require(origin: Origin) -> bool:
    return origin[-2:] == ("createRequire", RESULT)


def _is_new_value(origin: Origin) -> bool:
    """Whether a variable that holds this is more than another name for something."""
    return origin == (UNKNOWN,) or RESULT in origin


def _distinct(origins: list[Origin]) -> Origins:
    """Of very many, those that lead out of the file are kept."""
    distinct = tuple(dict.fromkeys(origins))
    if len(distinct) <= _MOST_ORIGINS:
        return distinct
    return (*NOTHING_KNOWN, *filter(_leads_out, distinct))


def _leads_out(origin: Origin) -> bool:
    return origin[0] not in (OWN, UNKNOWN) and RESULT not in origin
