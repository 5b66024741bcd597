"""Walks `if`, `switch` and `try`."""

from collections.abc import Sequence

from tree_sitter import Node

from truegreen.syntax.flow.facts import DEAD, CaseShape, Fork, Site
from truegreen.syntax.flow.nodes import empty_site_after, required, site
from truegreen.syntax.flow.statements import JumpTarget, StatementWalker
from truegreen.syntax.flow.uncounted import CaseLabels
from truegreen.syntax.script import Script, operands


def _statements_of(case: Node) -> list[Node]:
    return [inside for inside in case.children_by_field_name("body") if inside.is_named]


def _end_of_label(case: Node) -> int:
    for child in case.children:
        if child.type == ":":
            return child.end_byte
    return case.end_byte


class ChoiceWalker(StatementWalker):
    """Adds the statements that choose between blocks to a flow."""

    def __init__(self, script: Script) -> None:
        super().__init__(script)
        self.statement_walks["if_statement"] = self._if
        self.statement_walks["switch_statement"] = self._switch
        self.statement_walks["try_statement"] = self._try

    def _if(self, node: Node) -> None:
        test = required(node, "condition")
        then = required(node, "consequence")
        otherwise = None
        if clause := node.child_by_field_name("alternative"):
            otherwise = operands(clause)[0]

        self.add_statement(node, node.type, test.end_byte)
        start = self.graph.here()
        self.expression(test)
        decided = self.graph.here()
        yes, no = self.graph.split(decided)

        self.add_branch("if", node, [site(node, yes), site(otherwise or node, no)])
        arms = [site(then, yes), empty_site_after(node, no)]
        if otherwise:
            arms[1] = site(otherwise, no)
        fork = Fork("if", node.start_byte, self.graph.scope, site(test, start), arms)
        self.flow.forks.append(fork)

        yes_end = self.arm(yes, then, self.body)
        no_end = no
        if otherwise:
            no_end = self.arm(no, otherwise, self.body)
        self.merge(decided, (yes, no), (yes_end, no_end))
        self.continuation = self.graph.here()

    def _switch(self, node: Node) -> None:
        graph = self.graph
        test = required(node, "value")
        self.add_statement(node, node.type, test.end_byte)
        fork = Fork("switch", node.start_byte, graph.scope, site(test, graph.here()), [])
        self.flow.forks.append(fork)
        arms: list[Site] = []
        self.add_branch("switch", node, arms)
        self.expression(test)

        cases = operands(required(node, "body"))
        statements = []
        for case in cases:
            statements += _statements_of(case)
        self.names.open()
        self.hoist(statements)
        target = JumpTarget("switch")
        self.jump_targets.append(target)
        matches, unmatched = self._match(cases)

        outer_guard = self.guard
        outer_uncounted = graph.uncounted
        labels = CaseLabels(self.script)
        falling = DEAD
        for case, matched in zip(cases, matches, strict=True):
            graph.uncounted = outer_uncounted
            if labels.may_repeat(case):
                graph.uncounted = outer_uncounted | {graph.scope}
            # Control can enter here, past the declarations of the earlier cases.
            self.doubt_declarations(statements)
            arms.append(self._case(case, fork, matched, falling))
            falling = graph.here()
        self.guard = outer_guard
        graph.uncounted = outer_uncounted

        self.jump_targets.pop()
        self.names.close()
        graph.go(graph.join([*target.breaks, falling, unmatched]))
        self.continuation = graph.here()

    def _match(self, cases: Sequence[Node]) -> tuple[list[int], int]:
        """Walk the labels. Return a node for how often each case is chosen, and one for none."""
        matches = {}
        for index, case in enumerate(cases):
            if label := case.child_by_field_name("value"):
                self.expression(label)
                matches[index], rest = self.graph.split(self.graph.here())
                self.graph.go(rest)
        rest = self.graph.here()
        chosen = [matches.get(index, rest) for index in range(len(cases))]
        has_default = len(matches) < len(cases)
        if has_default:
            return chosen, DEAD
        return chosen, rest

    def _case(self, case: Node, fork: Fork, matched: int, falling: int) -> Site:
        """Walk a case that is reached by a match, or by falling out of the one before."""
        reached = self.graph.join([matched, falling])
        self.graph.add_counter(reached, case.start_byte)
        self.graph.go(reached)
        statements = _statements_of(case)
        has_statements = any(inside.type != "comment" for inside in statements)
        fork.arms.append(Site(case.start_byte, _end_of_label(case), reached))
        fork.cases.append(CaseShape(has_statements, is_fallen_into=falling != DEAD))
        self.guard = case.start_byte
        self.sequence(statements)
        return site(case, reached)

    def _try(self, node: Node) -> None:
        body = required(node, "body")
        self.add_statement(node, node.type, body.start_byte)
        start = self.graph.here()
        self.body(body)
        end = self.graph.here()
        if handler := node.child_by_field_name("handler"):
            end = self._catch(handler, start, end)
        if finalizer := node.child_by_field_name("finalizer"):
            end = self._finally(finalizer, start, end)
        self.graph.go(end)
        self.continuation = end

    def _catch(self, handler: Node, start: int, end: int) -> int:
        """Walk the handler of a block with this start and end. Return the node after both."""
        caught = self._enter_clause(handler, start)
        self.graph.at_most(start, self.graph.join([end, caught]))
        self.names.open()
        if parameter := handler.child_by_field_name("parameter"):
            self.parameters([parameter])
        self.body(required(handler, "body"))
        self.names.close()
        return self.graph.join([end, self.graph.here()])

    def _finally(self, finalizer: Node, start: int, end: int) -> int:
        """Walk the finalizer of code with this start and end. Return the node after both."""
        entered = self._enter_clause(finalizer, start)
        self.graph.at_most(entered, end)
        self.body(required(finalizer, "body"))
        if self.graph.here() == entered:
            return end
        return self.graph.some_of(end, self.graph.here())

    def _enter_clause(self, clause: Node, start: int) -> int:
        entered = self.graph.some_of(start)
        self.graph.add_counter(entered, clause.start_byte)
        self.graph.go(entered)
        return entered
