"""A base as a CLIPS program.

An attribute is a fact such as `(income 30000.0)`, and a relation is its facts. Each takes its turn
after all that it reads, so negation and counting see only what is complete.
"""

from collections.abc import Iterator

from expertshell.export.clips.attributes import Turn
from expertshell.export.clips.forms import comment, construct, laid_out
from expertshell.export.clips.library import forward_declaration, library, named_in, needed
from expertshell.export.clips.reading import inputs, reading, reporting, stated
from expertshell.export.clips.relations import Stratum
from expertshell.export.clips.script import Script
from expertshell.model.base import RuleBase
from expertshell.model.dependencies import strata
from expertshell.model.domains import Choice
from expertshell.model.values import GAP_WORDS, SPREADSHEET_ERRORS

_USAGE = """\
For CLIPS 6.4. Load this file, and for each case:
  (reset)
  (assert (input value) (relation value value) ...)
  (run)
The goals are printed, and left as facts: (outcome (name ...) (status ...) (value ...)).
Write a date as 2024-01-31. An input that is left out is unknown, which is written nil.
"""
_OPEN = """\
==== Where a value is unknown
A rule that is neither true nor false still keeps weaker ones from deciding. So each has a twin
here, which fires unless the rule is false."""


def write_clips(base: RuleBase) -> str:
    return "\n\n".join(filter(None, _blocks(Script(base)))) + "\n"


def _blocks(script: Script) -> list[str]:
    rules = list(_rules(script))
    code, definitions = "\n".join(rules), library() | script.translator.joins.definitions()
    used, called = needed(code, definitions), named_in(code)
    used.remove("next-turn")  # it stands among the rules
    taken = {name: text for name, text in definitions.items() if name in used}
    functions = {name: text for name, text in taken.items() if "\n(deffunction " in f"\n{text}"}
    declarations = (forward_declaration(text) for name, text in functions.items() if name in called)
    lists, tables = list(_globals(script, used)), list(_tables(script, used))
    return [
        comment(script.base.header),
        comment(_USAGE + "\n".join(inputs(script))),
        *script.translator.literals.definitions(),
        *(text for name, text in taken.items() if name not in functions),
        "\n".join([comment("These functions are defined after the rules."), *declarations]),
        *rules,
        comment("==== Functions"),
        *lists,
        *functions.values(),
        *tables,
    ]


def _rules(script: Script) -> Iterator[str]:
    turns = ("turns", *_turns(script), "goals")
    yield from (comment("==== Rules"), *script.rules, stated(script))
    if script.open_rules:
        yield from (comment(_OPEN), *script.open_rules)
    yield comment("==== Reading the case, taking turns, and printing the goals")
    yield from reading(script)
    yield construct("deffacts start", [("deciding", "inputs"), turns])
    yield from (library()["next-turn"], reporting(script))


def _turns(script: Script) -> Iterator[str]:
    """Writes the rules of each turn, and gives its name."""
    base, groups = script.base, strata(script.base)
    read = {x for names in groups for name in names for x in base.reads[name] if x not in names}
    for names in groups:
        if names[0] in base.attribute and names[0] not in base.inputs:
            Turn(script, base.attribute[names[0]]).write()
        elif any(base.rules_for[name] for name in names):
            Stratum(script, names).write(is_read=not read.isdisjoint(names))
        else:
            continue
        yield script.translator.names.of(names[0])


def _globals(script: Script, used: set[str]) -> Iterator[str]:
    """The lists that functions of the library need from the base."""
    literals, words = script.translator.literals, script.translator.facts.spellings.values()
    lists = {}
    if "term" in used:
        lists["words"] = [literals.folded(word) for word in words]
        lists["spellings"] = [literals.of(word) for word in words]
    if "as-choice-or-other" in used:
        lists["gap-words"] = list(map(literals.string, sorted(GAP_WORDS | SPREADSHEET_ERRORS)))
    for name, items in lists.items():
        yield laid_out(("defglobal", f"?*{name}*", "=", ("create$", *items)))


def _tables(script: Script, used: set[str]) -> Iterator[str]:
    base, literals = script.base, script.translator.literals
    places = [place.domain for relation in base.relations for place in relation.places]
    scales = [
        ("scale", ("words", *(literals.folded(x) for x in domain.values if isinstance(x, str))))
        for domain in dict.fromkeys(places + [attribute.domain for attribute in base.attributes])
        if isinstance(domain, Choice) and domain.ordered and "scale" in used
    ]
    if scales:
        yield construct("deffacts scales", scales)
    if "letters" in used:
        pairs = literals.letters(every=bool(base.relations) or script.translator.compares_inputs)
        yield comment("For the function fold.")
        yield construct("deffacts letters", [("letters", ("pairs", *pairs))])
