"""The turn of a group of relations, whose rules assert facts until no new one follows."""

from expertshell.engine.recursion import invents
from expertshell.export.clips.expressions import Scope
from expertshell.export.clips.forms import Form, comment
from expertshell.export.clips.joins import Path, Search, patterns
from expertshell.export.clips.premises import bindings, premise
from expertshell.export.clips.script import Script, refusing
from expertshell.model.bindings import outer_variables
from expertshell.model.conditions import names_in
from expertshell.model.rules import Rule


class Stratum:
    def __init__(self, script: Script, names: list[str]) -> None:
        self.script, self.names = script, names
        self.translator, self.joins = script.translator, script.translator.joins
        self.turn = self.translator.names.of(names[0])
        rules = (rule for name in names for rule in script.base.rules_for[name])
        self.rules = sorted(rules, key=lambda rule: rule.number)

    def write(self, is_read: bool) -> None:
        """Which facts are possible matters only if other rules read these relations."""
        script = self.script
        self.joins.deriving = self.names
        script.rules.append(comment(f"---- {', '.join(self.names)}"))
        for rule in self.rules:
            with refusing(rule):
                script.rules.append(script.quote(rule) + "\n" + "\n".join(self._rule(rule, True)))
        nodes = [node for rule in self.rules for node in (rule.condition, *rule.terms)]
        if is_read and any(self.translator.can_be_unknown(node, Scope()) for node in nodes):
            self.joins.uncertain.update(self.names)
            script.open_rules += self._possibilities()
        self.joins.deriving = ()

    def _possibilities(self) -> list[str]:
        texts = [text for name in self.names for text in self._bookkeeping(name)]
        recursive = (x for x in self.rules if set(self.names) & set(names_in(x.condition)))
        is_inventive = any(map(invents, recursive))
        for rule in self.rules:
            with refusing(rule):
                texts += self._doubts(rule) if is_inventive else self._rule(rule, False)
        return texts

    def _rule(self, rule: Rule, certain: bool) -> list[str]:
        name = self.script.name(rule) + ("" if certain else " open")
        fetch, start, rest = premise(self.translator, rule.condition, rule.terms, certain)
        search, head = Search(self.joins, certain), self.joins.head(rule.target, certain)
        texts = []
        for match in search.follow(start, rest, outer_variables(rule.terms)):
            path, terms = search.valued(match, rule.terms)
            action = ("assert", (head, *terms))
            texts.append(self.script.defrule(name, self.turn, fetch + patterns(path), [action]))
        return texts if certain else texts + self._ending_open(rule, fetch, search.losses)

    def _doubts(self, rule: Rule) -> list[str]:
        """With its guard unknown, recursion that computes values might go on for ever."""
        search, shared = Search(self.joins, True), outer_variables(rule.terms)
        for path in search.follow(Path((), Scope()), rule.condition, shared):
            search.valued(path, rule.terms)
        fetch = bindings(self.translator, [rule.condition, *rule.terms])
        return self._ending_open(rule, fetch, search.losses + search.doubts)

    def _ending_open(self, rule: Rule, fetch: list[Form], paths: list[Path]) -> list[str]:
        heads = map(self.translator.names.of, self.names)
        flags = [(flag, head) for head in heads for flag in ("open-ended", "doubtful")]
        name = f"{self.script.name(rule)} open-ended"
        action: Form = ("assert", *flags, ("gaps",))
        return [self.script.defrule(name, self.turn, fetch + patterns(x), [action]) for x in paths]

    def _bookkeeping(self, name: str) -> list[str]:
        head, defrule = self.joins.head(name, True), self.script.defrule
        certain, possible = (head, "$?values"), (self.joins.head(name, False), "$?values")
        unproved = ("exists", possible, ("not", certain))
        doubt = ("assert", ("doubtful", head), ("gaps",))
        return [
            defrule(f"{head} is possible", self.turn, [certain], [("assert", possible)]),
            defrule(f"{head} is doubtful", self.turn, [unproved], [doubt], salience=-10),
        ]
