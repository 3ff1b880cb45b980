"""Seeded random rule bases and cases, with every construct of the language in them."""

import random
from datetime import date, timedelta

from expertshell.model.base import RuleBase
from expertshell.model.conditions import (
    ALWAYS,
    AtLeast,
    Comparison,
    Constant,
    Known,
    Membership,
    Not,
    Operation,
    Reference,
    all_of,
    any_of,
    compare,
)
from expertshell.model.domains import Boolean, Choice, Date, Number, Text, Unlisted
from expertshell.model.rules import (
    Assignment,
    Attribute,
    ClassSupport,
    MeanSupport,
    Policy,
    Role,
    Rule,
    Voter,
)

NAMES = [
    *["age", "weight", "date", "vote", "if", "not", "priority", "red", "on thyroxine", "a`b"],
    *["доход", "żółć", "हिन्दी", "1st", "x-y", "true", "count", "min", "end", "back\\slash", "y"],
]
VALUES = [
    *["red", "None", "age", "OR", "then", "0-10", ">60", 'say "hi"', "line\nbreak", "007", "naïve"],
    *["number", "$$", "#1", "a, b", "\x1b[31m", 3, -2, 2.5, "date", "not"],
]
NUMBERS = [0.0, 1.0, 2.0, -1.0, 0.1, 0.30000000000000004, 2.5, 1e-7, 1e22, 5.0]
DAYS = [date(2024, 2, 29) + timedelta(days) for days in (-400, -1, 0, 1, 30, 365)]
TEXTS = ["Ann", "bob", "it's", "NA"]
SIGNS = ["=", "≠", "<", "≤", ">", "≥"]
POLICIES = [Policy.PRIORITY] * 3 + [Policy.ORDER] * 2 + [Policy.VOTE, Policy.MEAN, Policy.CERTAINTY]


class Generator:
    def __init__(self, seed, policies=POLICIES):
        self.random = random.Random(seed)
        self.policies = policies
        self.names = self.random.sample(NAMES, len(NAMES))
        self.attributes, self.rules, self.voters = [], [], []

    def base(self):
        for _ in range(self.random.randint(2, 5)):
            cost = self.random.choice([1.0, 1.0, 5.0])
            question = self.random.choice(["", 'Is it "so"?'])
            self.add(Role.INPUT, self.domain(), question=question, cost=cost)
        for _ in range(self.random.randint(0, 3)):
            self.derive(Role.DERIVED)
        for _ in range(self.random.randint(1, 2)):
            self.derive(Role.GOAL)
        return RuleBase(tuple(self.attributes), tuple(self.rules), voters=tuple(self.voters))

    def add(self, role, domain, **details):
        self.attributes.append(Attribute(self.names.pop(), role, domain, **details))

    def chance(self, probability):
        return self.random.random() < probability

    def choice(self, unlisted=Unlisted.ERROR):
        values = tuple(self.random.sample(VALUES, self.random.randint(2, 4)))
        return Choice(values, self.chance(0.3), unlisted)

    def domain(self):
        listed = self.choice(self.random.choice(list(Unlisted)))
        return self.random.choice(
            [listed, listed, Boolean(), Boolean(), Number(), Number(), Date(), Text()]
        )

    def derive(self, role):
        if self.chance(0.25) and self.of_type(Number):
            is_test = self.chance(0.4)
            formula = self.condition(1) if is_test else self.arithmetic(2)
            domain = Boolean() if is_test else self.random.choice([Number(), Number(0.0, 5.0)])
            return self.add(role, domain, formula=formula)
        policy = self.random.choice(self.policies)
        domain = self.random.choice([self.choice(), self.choice(), Boolean(), Number()])
        if isinstance(domain, Number) and policy in (Policy.VOTE, Policy.CERTAINTY):
            domain = self.choice()
        name, support = self.names[-1], self.random.choice([0, 0, 0.7, 1, 1])
        voters = [""]
        if policy in (Policy.VOTE, Policy.MEAN):
            voters = [f"{name} {number}" for number in range(self.random.randint(1, 4))]
            self.voters += [Voter(voter, self.random.choice([1.0, 1.0, 2.5])) for voter in voters]
        for voter in voters:
            conditions = [self.condition(2) for _ in range(self.random.randint(1, 4))]
            if self.chance(0.5) and policy is not Policy.CERTAINTY:
                conditions.append(ALWAYS)
            self.rules += [self.rule(x, name, domain, policy, support, voter) for x in conditions]
        return self.add(role, domain, policy=policy)

    def rule(self, condition, name, domain, policy, support, voter):
        pick = self.random.choice
        if isinstance(domain, Number):
            is_computed = self.chance(0.3) and self.of_type(Number)
            value = self.arithmetic(1) if is_computed else Constant(pick(NUMBERS[:3]))
            counts = MeanSupport(pick([0.0, 1.0, 7.5]), pick(NUMBERS[:6]))
        else:
            value = Constant(
                True if domain == Boolean() and self.chance(0.5) else pick(domain.values)
            )
            counts = ClassSupport(
                tuple((x, pick([1.0, 2.0, 0.1])) for x in domain.values if self.chance(0.6))
            )
        return Rule(
            condition,
            Assignment(name, value),
            name=f"r {len(self.rules)} {self.random.random()}" if self.chance(0.2) else "",
            priority=pick([0.0, 0.0, 0.0, 1.0, -1.5]) if condition != ALWAYS else 0.0,
            because=pick(["", "", "Policy 4.2 # not a comment"]),
            support=counts if self.chance(support) else None,
            certainty=pick([0.4, 0.6, -0.5, 1.0, -1.0]) if policy is Policy.CERTAINTY else None,
            voter=voter,
        )

    def of_type(self, kind):
        return [x.name for x in self.attributes if isinstance(x.domain, kind)]

    def condition(self, depth):
        if depth == 0 or self.chance(0.3):
            return self.test()
        parts = [self.condition(depth - 1) for _ in range(self.random.randint(2, 3))]
        count = self.random.randint(1, len(parts))
        forms = [all_of(parts)] * 3 + [any_of(parts), Not(parts[0]), AtLeast(count, tuple(parts))]
        return self.random.choice(forms)

    def test(self):
        pick = self.random.choice
        attribute = pick(self.attributes)
        name, domain = attribute.name, attribute.domain
        if self.chance(0.08):
            return pick([Known(name), Not(Known(name))])
        if isinstance(domain, Number) and self.chance(0.3):
            return Comparison(self.arithmetic(2), pick(SIGNS), self.operand(0))
        if isinstance(domain, Date) and self.chance(0.3):
            span = Operation(pick(["-", "years"]), (Constant(DAYS[2]), Reference(name)))
            return Comparison(span, pick(SIGNS), Constant(pick(NUMBERS[:3])))
        values = {Number: NUMBERS, Date: DAYS, Text: TEXTS}.get(type(domain)) or domain.values
        if self.chance(0.2):
            return Membership(Reference(name), tuple(self.random.sample(values, 2)))
        has_order = isinstance(domain, Number | Date) or getattr(domain, "ordered", False)
        return compare(name, pick(SIGNS if has_order else "==≠"), pick(values))

    def arithmetic(self, depth):
        name = Reference(self.random.choice(self.of_type(Number)))
        if self.chance(0.25):
            return Operation(self.random.choice(["neg", "abs", "sqrt", "floor", "round"]), (name,))
        operands = self.random.sample([name, self.operand(depth - 1)], 2)
        return Operation(self.random.choice([*"++--**//^", "min", "mod"]), tuple(operands))

    def operand(self, depth):
        if depth > 0 and self.chance(0.5):
            return self.arithmetic(depth)
        name = Reference(self.random.choice(self.of_type(Number)))
        return self.random.choice([name, Constant(self.random.choice(NUMBERS))])


def random_base(seed, policies=POLICIES):
    return Generator(seed, policies).base()


def random_case(base, rng, gaps=0.25):
    """Values that sit on the thresholds, and None for "don't know"."""

    def value(domain):
        if rng.random() < gaps:
            return None
        if getattr(domain, "unlisted", None) is Unlisted.OTHER and rng.random() < 0.2:
            return "something else"
        values = {Number: NUMBERS, Date: DAYS, Text: [*TEXTS, "ANN", "cy"]}.get(type(domain))
        return rng.choice(values or domain.values)

    return {name: value(attribute.domain) for name, attribute in base.inputs.items()}


def random_tree(rng, names, leaves):
    """Paths of a tree over choices and numbers, as (tests, class); and each name's type."""
    kinds = {name: rng.choice([2, 2, 3, 0]) for name in names}  # so many values; 0 is a number
    paths = [([], {})]
    while len(paths) < leaves:
        tests, state = paths.pop(rng.randrange(len(paths)))
        name = rng.choice([x for x in names if not kinds[x] or x not in state] or [None])
        if name is None:
            paths.append((tests, state))
        elif kinds[name]:
            paths += [
                ([*tests, (name, "=", f"v{x}")], {**state, name: x}) for x in range(kinds[name])
            ]
        else:
            low, high = state.get(name, (0, 1))
            cut = low + (high - low) * rng.uniform(0.3, 0.7)
            paths.append(([*tests, (name, "≤", cut)], {**state, name: (low, cut)}))
            paths.append(([*tests, (name, ">", cut)], {**state, name: (cut, high)}))
    return [(tests, rng.choice("abcd")) for tests, _ in paths], kinds
