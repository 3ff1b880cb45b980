"""Why: the chain of rules from a question up to a goal."""

from collections.abc import Collection, Mapping

from expertshell.consult.agenda import Reason
from expertshell.consult.explanation import Explanation
from expertshell.consult.proofs import Prover
from expertshell.consult.summary import Findings
from expertshell.model.bindings import outer_variables
from expertshell.model.conditions import Condition, conjuncts, names_in
from expertshell.model.names import counted
from expertshell.model.rules import Rule


def purpose(
    findings: Findings, question: str, reasons: Mapping[str, Reason], goals: Collection[str]
) -> Explanation:
    prover, links = Prover(findings), []
    name, visited = question, {question}
    while name in reasons and name not in goals:
        _, reader, rule = reasons[name]
        if rule:
            parts = (
                [rule.condition] if outer_variables([rule.condition]) else conjuncts(rule.condition)
            )
            link = prover.rule(rule, (_standing(prover, part, rule) for part in parts))
        else:
            attribute = prover.base.attribute[reader]
            text = f"{reader} is computed as {prover.printer.formula(attribute)}"
            link = Explanation("formula", text, name=reader, source=attribute.span)
        text = f"{name} is needed for {'the goal ' * (reader in goals)}{reader}"
        links.append(Explanation("conclusion", text, (link,), reader))
        if reader in visited:
            break
        visited.add(name := reader)
    users = sum(question in rule.reads() for rule in prover.base.rules)
    text = f"why {question} is asked" + f" ({counted(users, 'rule')} in all use it)" * (users > 1)
    return Explanation("question", text, tuple(links), question)


def _standing(prover: Prover, test: Condition, rule: Rule) -> Explanation:
    """A test as it stands, with the answers that it has used."""
    answered = (
        x for x in names_in(test) if x in prover.base.inputs and x not in prover.memory.pending
    )
    text = prover.printer.condition(test)
    return Explanation(
        "test",
        text,
        tuple(map(prover.attribute, answered)),
        holds=prover.truth(test, prover.weigher(rule)),
    )
