"""One trace as a tree. Nothing here recurses, and each span is visited a fixed number of times."""

from collections.abc import Mapping

from msgspec import Struct, msgpack

from truecount_queries.rules.limits import Budget
from truecount_queries.rules.records import Description, Resource, Span

_ABSENT = Span("", "", 0, 0, Resource())


class Within(Struct, eq=False, frozen=True, gc=False):
    """The nearest agent's name, tool and key, at or above a span. Spans share one until that changes."""

    agent: str = ""
    tool: str = ""
    key: str = ""


_OUTSIDE = Within()


class Node(Struct, eq=False):  # the collector has to track it, since a crashed span refers to itself
    """A span in the tree. A span that others name, and that has not arrived, has a blank record."""

    id: str
    span: Span
    about: Description  # its own description, filled in from its ancestors'
    parent: "Node | None" = None
    first: int = 0  # the spans at or beneath it are numbered first..last
    last: int = 0
    agent_above: "Node | None" = None
    graders: bool = False  # at or beneath a grader's span
    grader: tuple[str, str] = ("", "")  # the id and revision of the nearest such grader
    crash: "Node | None" = None  # the span of its run, decision or case, if that ended in an error
    failed_task: "Node | None" = None  # the outermost span of a decision or case that ended in an error
    passes_to: "Node | tuple[str, str] | None" = None  # where a grade that points at it moves on to (R5)
    within: Within = _OUTSIDE
    cut_off: bool = False  # at or beneath a span that an outage or a cancellation ended

    @property
    def arrived(self) -> bool:
        return self.span is not _ABSENT

    @property
    def is_a_named_run(self) -> bool:
        """Says whether the span is a root, the outermost agent span, or a case's or a decision's."""
        return not self.span.parent_id or self is self.agent or _is_a_task(self)

    @property
    def agent(self) -> "Node | None":
        """The outermost agent span at or above it."""
        return self.agent_above or (self if self.span.role == "agent" else None)


class Tree:
    __slots__ = ("nodes", "order")

    def __init__(self, spans: Mapping[str, Span], budget: Budget) -> None:
        # Sorted, so that whatever ties are left go by value and not by the order of arrival (R1).
        self.nodes = nodes = {id: Node(id, span, span.about) for id, span in sorted(spans.items())}
        self.order: list[Node] = []  # each span before those beneath it
        for node in list(nodes.values()):
            if parent_id := node.span.parent_id:
                if parent_id not in nodes:
                    nodes[parent_id] = Node(parent_id, _ABSENT, {})
                node.parent = nodes[parent_id]
        self._arrange()
        if len(self.order) < len(nodes):  # spans in a cycle cannot be reached from a root
            self._cut_cycles()
            self._arrange()
        for node in self.order:
            _inherit(node, budget)
        for node in reversed(self.order):
            if node.parent and node.last > node.parent.last:
                node.parent.last = node.last

    def node(self, span_id: str) -> Node:
        if span_id not in self.nodes:
            number = len(self.order)
            self.nodes[span_id] = Node(span_id, _ABSENT, {}, None, number, number)
            self.order.append(self.nodes[span_id])
        return self.nodes[span_id]

    def _arrange(self) -> None:
        children: dict[Node | None, list[Node]] = {}
        for node in self.nodes.values():
            children.setdefault(node.parent, []).append(node)
        order = self.order
        order.clear()
        stack = children.get(None, [])
        while stack:
            node = stack.pop()
            node.first = node.last = len(order)
            order.append(node)
            if node in children:
                stack += children[node]
                node.last += 1  # until the real value is set, this shows that it has children

    def _cut_cycles(self) -> None:
        reached_from: dict[Node, Node] = {}
        for origin in self.nodes.values():
            path: list[Node] = []
            node: Node | None = origin
            while node and node not in reached_from:
                reached_from[node] = origin
                path.append(node)
                node = node.parent
            if node and path and reached_from[node] is origin:
                min(path[path.index(node) :], key=lambda member: member.id).parent = None


def nearest_above(node: Node, among: set[Node | None], known: dict[Node, Node | None]) -> Node | None:
    """Returns the nearest ancestor that is in `among`. `known` caches the answers for later calls."""
    path, above = [], node.parent
    while above and above not in among and above not in known:
        path.append(above)
        above = above.parent
    found = known.get(above, above) if above else None
    known.update(dict.fromkeys(path, found))
    return found


def _inherit(node: Node, budget: Budget) -> None:
    span, parent = node.span, node.parent
    if parent:
        if not span.about:
            node.about = parent.about
        elif parent.about:
            node.about = parent.about | span.about
            budget.spend(len(node.about) // 2)
        node.agent_above, node.graders, node.crash = parent.agent, parent.graders, parent.crash
        node.within, node.cut_off, node.failed_task = parent.within, parent.cut_off, parent.failed_task
    if span.cut_off:
        node.cut_off = True
    if span.agent or span.tool or span.key:
        node.within = _entered(node.within, span)
    if len(span.grades) > 1:  # each grade is stored with all that it inherits
        budget.spend(len(msgpack.encode(span.grades)) // 64)
    if node.crash and node is node.agent:
        node.crash = node.failed_task  # a request that fails later is no crash of the agent's
    if span.failed and span.role in ("", "agent") and _is_a_run(node):
        node.crash = node.crash or node
        node.failed_task = node.failed_task or (node if _is_a_task(node) else None)
    if span.is_grader or node.graders:
        node.graders, node.grader = True, _grader(span) or (parent.grader if parent else span.grader)
        node.passes_to = (span.is_grader and span.link) or (parent and (parent.passes_to or parent))


def _entered(above: Within, span: Span) -> Within:
    agent, key = span.agent or above.agent, span.key or above.key
    if span.role == "tool" and span.tool:
        return Within(agent, span.tool, key)
    return above if (agent, key) == (above.agent, above.key) else Within(agent, above.tool, key)


def _is_a_run(node: Node) -> bool:
    """Says whether an error on this span is a crash (R10). Within an agent or a task, it is only a step's."""
    if node is node.agent or _is_a_task(node):
        return True
    is_a_step = node.agent or "case" in node.about or "decision_type" in node.about
    return not is_a_step and (not node.span.usage or node.last > node.first)


def _is_a_task(node: Node) -> bool:
    return "case" in node.span.about or "decision_type" in node.span.about


def _grader(span: Span) -> tuple[str, str] | None:
    for grade in span.grades if span.is_grader else ():
        if grade.finding.grader:
            return grade.finding.grader, grade.finding.revision
    return span.grader if span.grader[0] else None
