"""Walks `for`, `while` and `do`."""

from tree_sitter import Node

from truegreen.syntax.flow.choices import ChoiceWalker
from truegreen.syntax.flow.facts import DEAD
from truegreen.syntax.flow.nodes import LEXICAL_DECLARATIONS, LOOPS, required
from truegreen.syntax.flow.statements import JumpTarget, binding_for
from truegreen.syntax.flow.uncounted import may_be_skipped
from truegreen.syntax.script import Script, operands


class LoopWalker(ChoiceWalker):
    """Adds loops to a flow."""

    def __init__(self, script: Script) -> None:
        super().__init__(script)
        self.statement_walks.update(dict.fromkeys(LOOPS, self._loop))

    def _loop(self, loop: Node) -> None:
        graph = self.graph
        body = required(loop, "body")
        target = JumpTarget("loop", self.loop_labels)
        self.loop_labels = []
        self.add_statement(loop, loop.type, body.start_byte)
        self.names.open()
        self._before_first_turn(loop)
        entered = graph.here()

        outer_uncounted = graph.uncounted
        is_skipped = may_be_skipped(loop)
        if is_skipped:
            graph.uncounted = outer_uncounted | {graph.scope}
        done = self._turns(loop, entered, target)
        self.names.close()
        self._after_last_turn(loop, entered, done, broken=graph.join(target.breaks))
        graph.uncounted = outer_uncounted
        if is_skipped:
            self.continuation = None

    def _before_first_turn(self, loop: Node) -> None:
        if initializer := loop.child_by_field_name("initializer"):
            self.doubt_declarations([initializer])
            walk = self.statement_walks.get(initializer.type, self._clause)
            walk(initializer)
        keyword = loop.child_by_field_name("kind")
        if keyword and keyword.type != "var":
            self.doubt_names(loop.child_by_field_name("left"))
        self.expression(loop.child_by_field_name("right"))

    def _turns(self, loop: Node, entered: int, target: JumpTarget) -> int:
        """Walk all that is repeated. Return the node at which the loop's test ends it."""
        graph = self.graph
        head = DEAD
        if entered != DEAD:
            head = graph.new()
        graph.go(head)
        graph.only_if(entered, head)
        if loop.type == "do_statement":
            self._turn(loop, target)
            done = self._test(loop)
        else:
            done = self._test(loop)
            self._turn(loop, target)
        graph.may_stop()  # A script is interrupted as it goes round.
        graph.sum(head, entered, graph.here())
        return done

    def _test(self, loop: Node) -> int:
        """Walk the loop's test, and go on where it holds. Return the node at which it does not."""
        test = loop.child_by_field_name("condition")
        if loop.type == "for_in_statement":
            self.graph.may_stop()
        elif test is None or test.type == "empty_statement":
            return DEAD
        self._clause(test)
        again, done = self.graph.split(self.graph.here())
        self.graph.go(again)
        return done

    def _turn(self, loop: Node, target: JumpTarget) -> None:
        graph = self.graph
        body = required(loop, "body")
        variable = loop.child_by_field_name("left")
        keyword = loop.child_by_field_name("kind")
        if variable and not (keyword and variable.type == "identifier"):
            # V8 may count the turn before the value is put in its place, or after.
            graph.may_stop()
        graph.add_counter(graph.here(), body.start_byte)
        if variable and keyword:
            self.pattern(variable, binding_for(keyword))
        elif variable:
            self.pattern(variable)

        self.jump_targets.append(target)
        self.body(body)
        self.jump_targets.pop()
        graph.go(graph.join([graph.here(), *target.continues]))
        self.expression(loop.child_by_field_name("increment"))

    def _after_last_turn(self, loop: Node, entered: int, done: int, broken: int) -> None:
        """Join the ways out of a loop, and work out what V8's counter after it stands for."""
        graph = self.graph
        ended = graph.join([done, broken])
        graph.go(ended)
        graph.at_most(entered, ended)
        self.continuation = ended

        operator = self.script.field(loop, "operator")
        initializer = loop.child_by_field_name("initializer")
        if operator == "of":
            # V8 counts a `break` before it closes the iterator, which may throw.
            graph.go(graph.join([done, graph.some_of(broken)]))
        elif operator == "in":
            # V8 does not count a loop over null.
            self.continuation = graph.some_of(ended)
        elif initializer and self.is_using(initializer):
            graph.may_stop()
            self.continuation = None
        elif initializer and initializer.type in LEXICAL_DECLARATIONS and self._has_closure(loop):
            # To give each turn its own variables, V8 makes two loops, and counts the ends of the
            # inner one.
            self.continuation = None

    def _has_closure(self, loop: Node) -> bool:
        """Whether anything in a loop that was just walked may capture its variables."""
        if self.flow.scopes[-1].start >= loop.start_byte:
            return True
        text = self.script.source[loop.start_byte : loop.end_byte]
        return b"eval" in text or b"class" in text

    def _clause(self, node: Node | None) -> None:
        """Walk a part of a `for` head, which one of the grammars wraps in a statement."""
        if node and node.type in ("expression_statement", "empty_statement"):
            for inside in operands(node):
                self.expression(inside)
        else:
            self.expression(node)
