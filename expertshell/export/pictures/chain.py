"""The chain view: what each goal is derived from, rule by rule or else name by name."""

from collections import Counter, deque
from collections.abc import Iterator

from expertshell.export.pictures.graph import Box, Graph, Kind, advice
from expertshell.export.pictures.labels import plain, rule_name
from expertshell.export.pictures.outline import Item, implication, outline
from expertshell.export.pictures.scope import Scope
from expertshell.language.printer import literal
from expertshell.model.dependencies import components
from expertshell.model.names import counted, listing
from expertshell.model.rules import Policy, Rule

_DEEPEST = 6  # names nested in an outline; a deeper one starts an outline of its own
_ARROWS_EACH = 2  # for each box that may be shown; past that, the inputs are listed and not drawn


class _Chain:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.labels = scope, scope.labels
        self.names = dict.fromkeys(scope.concluded[: scope.top])
        self._facts = Counter(fact.relation for fact in scope.base.facts)
        self.has_rules = sum(max(1, len(scope.rules(x))) for x in scope.concluded) <= scope.top

    def omission(self) -> str:
        hidden = len(self.scope.concluded) - len(self.names)
        farthest = f", and {counted(hidden, 'name')} far from the goals" * bool(hidden)
        return "" if self.has_rules else f"Left out: the rules themselves{farthest}"

    def about(self, name: str) -> list[str]:
        rules, stated = self.scope.rules(name), self.stated(name)
        if formula := self.labels.formula(name):
            return [f"= {formula}"]
        count = [] if self.has_rules and rules else [counted(len(rules), "rule")]
        is_evident = len(rules) < 2 or name in self.scope.base.relation
        return count + ([] if is_evident else [self.labels.policy(name)]) + stated

    def stated(self, name: str) -> list[str]:
        facts = self._facts[name]
        return [counted(facts, "stated fact")] if facts else []

    def givens(self, name: str) -> list[str]:
        """What a name reads that has no place of its own. A formula shows that itself."""
        if self.has_rules or self.labels.formula(name):
            return []
        unseen = [x for x in self.scope.base.reads[name] if x not in self.names]
        return [f"reads {listing(map(plain, unseen), 'and', 8)}"] if unseen else []

    def needs(self, names: list[str]) -> list[str]:
        return [name for name in dict.fromkeys(names) if name in self.names]

    def standing(self, rule: Rule) -> str:
        attribute, rank = self.scope.base.attribute.get(rule.target), ""
        if attribute and attribute.policy is Policy.ORDER:
            rank = f", place {self.scope.rules(rule.target).index(rule) + 1}" * bool(rule.name)
        elif rule.priority:
            rank = f", priority {literal(rule.priority)}"
        return rule_name(rule) + rank + (f", voter {plain(rule.voter)}" if rule.voter else "")


def lines(scope: Scope) -> Iterator[str]:
    chain = _Chain(scope)
    roots = deque(chain.needs(scope.goals))
    placed = set(roots)

    def name_item(name: str, depth: int) -> Item:
        about = chain.about(name) + chain.givens(name)
        if scope.labels.formula(name):
            text = f"{plain(name)} {about[0]}"
        else:
            text = plain(name) + (f"  ({'; '.join(about)})" if about else "")
        if chain.has_rules and scope.rules(name):
            return Item(text, [rule_item(rule, depth) for rule in scope.rules(name)])
        needs = chain.needs(scope.base.reads[name])
        met = [plain(x) for x in needs if x in placed and not scope.labels.formula(name)]
        again = [Item(f"{', '.join(met)}  (shown elsewhere)")] if met else []
        return Item(text, fresh_items(needs, depth) + again)

    def rule_item(rule: Rule, depth: int) -> Item:
        test = "if " * (not rule.is_default) + scope.labels.premise(rule)
        text = implication(test, f"{scope.labels.value(rule)}  ({chain.standing(rule)})")
        return Item(text, fresh_items(chain.needs(rule.reads()), depth))

    def fresh_items(names: list[str], depth: int) -> list[Item]:
        """Each name is explained once, where it is first needed."""
        fresh = [name for name in names if name not in placed]
        placed.update(fresh)
        if depth < _DEEPEST:
            return [name_item(name, depth + 1) for name in fresh]
        roots.extend(fresh)
        return [Item(f"{plain(name)}  (shown below)") for name in fresh]

    while roots:
        yield from outline(name_item(roots.popleft(), 1), scope.width)
    yield from advice(chain.omission())


def graph(scope: Scope) -> Graph:
    chain, base = _Chain(scope), scope.base
    reads = {name: base.reads[name] for name in chain.names}
    has_inputs = not chain.has_rules and sum(map(len, reads.values())) <= _ARROWS_EACH * scope.top
    has_inputs &= len(chain.names) == len(scope.concluded)
    picture, boxes = Graph(["Arrows lead from what is read to what is concluded."]), {}
    for name in chain.names:
        details = chain.about(name) + ([] if has_inputs else chain.givens(name))
        kind = Kind.GOAL if name in base.goals else Kind.DERIVED
        boxes[name] = picture.add(Box(kind, plain(name), tuple(details)))
    if has_inputs:
        for name in dict.fromkeys(given for x in chain.names for given in scope.givens(x)):
            boxes[name] = picture.add(Box(Kind.INPUT, plain(name), tuple(chain.stated(name))))

    def feed(names: list[str], head: int) -> None:
        for name in dict.fromkeys(names):
            if name in boxes:
                picture.join(boxes[name], head)

    for name in chain.names:
        if not (chain.has_rules and scope.rules(name)):
            feed(reads[name], boxes[name])
            continue
        for rule in scope.rules(name):
            test, value = scope.labels.premise(rule), scope.labels.value(rule)
            test += "" if value == "yes" else f"\n→ {value}"
            box = picture.add(Box(Kind.TEST, test, (chain.standing(rule),)))
            feed(rule.reads(), box)
            picture.join(box, boxes[name])
    picture.omission = chain.omission()
    picture.is_upright = _is_long(picture)
    return picture


def _is_long(picture: Graph) -> bool:
    """Whether it has more layers than boxes in any one. Pages scroll down better than across."""
    heads: dict[str, list[str]] = {str(box): [] for box in range(len(picture.boxes))}
    for arrow in picture.arrows:
        heads[str(arrow.tail)].append(str(arrow.head))
    layers: dict[str, int] = {}
    for group in components(heads):
        below = (layers.get(head, 0) for box in group for head in heads[box])
        layers |= dict.fromkeys(group, 1 + max(below, default=0))
    sizes = Counter(layers.values())
    return len(sizes) > max(4, *sizes.values())
