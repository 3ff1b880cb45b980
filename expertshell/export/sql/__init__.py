"""A base as one SELECT, which adds each goal's value and status to the rows of a table."""

from collections.abc import Sequence

from expertshell.engine.certainty import Certainty
from expertshell.engine.decision import Decision, Formula
from expertshell.engine.voting import Election
from expertshell.export.outline import Outline, Step
from expertshell.export.sql.certainty import Weigher
from expertshell.export.sql.decisions import Answer, Contest
from expertshell.export.sql.dialects import Dialect, find_dialect
from expertshell.export.sql.query import Output, Query
from expertshell.export.sql.sheet import UnfitError, batches, case, grouped, joined, reference
from expertshell.export.sql.terms import Terms
from expertshell.export.sql.voting import Count
from expertshell.model.base import RuleBase
from expertshell.model.domains import Choice, Date, Domain, Number, Unlisted
from expertshell.model.errors import InputError
from expertshell.model.names import Vocabulary, suggestion

_LONGEST_NAME = 63  # in PostgreSQL, in bytes


def write_sql(
    base: RuleBase,
    *,
    dialect: str = "sqlite",
    table: str = "cases",
    columns: Sequence[str] | None = None,
) -> str:
    """Given the table's `columns`, inputs find theirs and goals avoid them, as in `predict`."""
    sql = find_dialect(dialect)
    query, writer = Query(sql, table), _Writer(Outline(base, sql.title), sql)
    cells = writer.read_inputs(columns)
    outputs = writer.outputs(columns or ())
    return query.text(writer.sheet, cells, outputs)


class _Writer:
    def __init__(self, outline: Outline, sql: Dialect) -> None:
        self.outline, self.sql = outline, sql
        self.terms = Terms(outline, sql)
        self.sheet = self.terms.sheet
        self.weigher = Weigher(self.terms)
        self.faults: list[str] = []

    def read_inputs(self, columns: Sequence[str] | None) -> dict[str, str]:
        """The table's column for each cell that the sheet starts from."""
        cells: dict[str, str] = {}
        taken: set[bytes] = set()
        for attributes in batches(self.outline.inputs):
            faults = []
            for attribute in attributes:
                with self.terms.blaming(attribute):
                    cell = self.sheet.reserve(f"{attribute.name} cell")
                    cells[cell] = self._distinct(_column(attribute.name, columns), taken)
                    value, fault = self.terms.reader.read(
                        attribute.name, reference(cell), attribute.domain
                    )
                self.terms.known[attribute.name] = value
                faults += [fault] if fault else []
            self.faults += [self.sheet.add("invalid", joined("OR", faults))] if faults else []
            self.sheet.stage += 1
        return cells

    def outputs(self, columns: Sequence[str]) -> dict[str, Output]:
        answers = {}
        for step in self.outline.steps:
            with self.terms.blaming(step.attribute):
                answers[step.attribute.name] = answer = self._answer(step)
            self.terms.known[step.attribute.name] = answer.firm
        doubts = [self.sheet.add(title, fault) for fault, title in self.terms.faults.items()]
        faults = self.faults + doubts
        faults = [self.sheet.add("invalid", joined("OR", faults))] if len(faults) > 1 else faults
        outputs = {}
        for goal, keys in self.outline.keys(columns).items():
            attribute = self.outline.base.attribute[goal]
            with self.terms.blaming(attribute):
                self._check_outputs(keys)
            value, status, _ = answers[goal]
            value, is_float = self._stored(value, attribute.domain)
            outputs[keys[0]] = Output(case([(x, "NULL") for x in faults], value), is_float)
            outputs[keys[1]] = Output(case([(x, "'invalid'") for x in faults], status))
        return outputs

    def _stored(self, value: str, domain: Domain) -> Output:
        """Within the query dates and choices are text. A list of numbers comes out as numbers."""
        if isinstance(domain, Date):
            return Output(self.sql("date", value))
        if isinstance(domain, Choice) and domain.unlisted is not Unlisted.OTHER:
            numbers = [x for x in domain.values if isinstance(x, int | float) and abs(x) < 1 << 63]
            if numbers == list(domain.values) and all(type(x) is int for x in numbers):
                return Output(self.sql("integer", value))
            if numbers == list(domain.values):
                pairs = ((self.terms.literal(x, domain), self.sql.number(x)) for x in numbers)
                return Output(case(pairs, subject=value), is_float=True)
        return Output(value, isinstance(domain, Number))

    def _answer(self, step: Step) -> Answer:
        attribute, terms = step.attribute, self.terms
        comments = []
        match step:
            case Formula():
                formula, comments = (
                    terms.value(step.formula, attribute),
                    [self.outline.caption(attribute)],
                )
            case Certainty():
                return self.weigher.answer(step)
            case Election() if step.voters:
                return Count(terms, step).answer()
            case Decision() if self.outline.base.is_yes_no_fact(attribute.name):
                formula, comments = self._fact(step)
            case Decision() if step.rules:
                return Contest(terms, step, attribute.name).answer
            case _:
                formula = terms.literal(None, attribute.domain)
        value = self.sheet.add(attribute.name, formula, comments)
        return Answer(value, case([(f"{value} IS NULL", "'undecided'")], "'decided'"), value)

    def _fact(self, decision: Decision) -> tuple[str, list[str]]:
        """True if one of its rules is, and false if all are."""
        rules = self.outline.base.rules_for[decision.attribute.name]
        conditions = []
        for rule in rules:
            with self.terms.blaming(rule):
                conditions.append(self.terms.condition(rule.condition, depth=1))
        comments = [line for rule in rules for line in self.outline.comments(rule)]
        return joined("OR", list(map(grouped, conditions)) if rules[1:] else conditions), comments

    def _distinct(self, column: str, taken: set[bytes]) -> str:
        """Refuses a name that the engine would take for another."""
        self.sql.identifier(column)
        if self.sql.name == "postgres":
            key, construct = (
                column.encode()[:_LONGEST_NAME],
                "names that agree in their first 63 bytes",
            )
        else:
            key = (column.lower() if self.sql.name == "spark" else column).encode().lower()
            construct = "names that differ only in case"
        if key in taken:
            raise UnfitError(construct, "Rename one of them.")
        taken.add(key)
        return column

    def _check_outputs(self, names: tuple[str, str]) -> None:
        for name in names:
            self.sql.identifier(name)
            if self.sql.name == "postgres" and len(name.encode()) > _LONGEST_NAME:
                raise UnfitError(
                    f"a column name of over 63 bytes, {name}", "Shorten the goal's name."
                )


def _column(name: str, columns: Sequence[str] | None) -> str:
    found = name if columns is None else Vocabulary(columns).find(name)
    if found is None:
        hint = suggestion(name, columns or ())
        raise InputError(f"the table lacks {name}, which the rules test", hint)
    return found
