"""The inputs and decisions of a DMN model."""

from collections import Counter
from collections.abc import Set
from xml.etree.ElementTree import Element

from expertshell.export.dmn.diagram import NAMESPACES, diagram
from expertshell.export.dmn.feel import Feel, literal, unary_tests
from expertshell.export.firsthit.planning import plan_of
from expertshell.export.firsthit.steps import Field, Row, Step, carried, kind_of
from expertshell.export.grid import row_of
from expertshell.export.markup import document, element, legible
from expertshell.model.base import RuleBase
from expertshell.model.conditions import Condition, all_of
from expertshell.model.domains import Choice, Date, Domain, Number, Unlisted
from expertshell.model.rules import Attribute

# Every row has a cell in every column, so rarer tests share one last column.
MOST_COLUMNS = 20


def write_dmn(base: RuleBase) -> str:
    return document(_Model(base).definitions())


class _Model:
    def __init__(self, base: RuleBase) -> None:
        self.base = base
        self.plan = plan_of(base, "DMN", checks_lists=False)
        self.feel = Feel(base, self.plan)
        self.requirements: dict[str, list[str]] = {}  # by the ids of the elements

    def definitions(self) -> Element:
        types = [x for attribute in self.plan.inputs for x in self._item_definition(attribute)]
        inputs = list(map(self._input, self.plan.inputs))
        decisions = [self._decision(step) for step in self.plan.steps if not step.is_term]
        return element(
            "definitions",
            *_description(self.base.header),
            *types,
            *inputs,
            *decisions,
            diagram(self.requirements),
            xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/",
            **{f"xmlns:{prefix}": uri for prefix, uri in NAMESPACES.items()},
            id="_.rules",
            name="rules",
            namespace=f"urn:expertshell:{self.feel.variables[self.base.goals[0]]}",
            exporter="expertshell",
        )

    def _id(self, name: str) -> str:
        """Some engines know a decision by its id, and some modellers allow only ASCII in one."""
        variable = self.feel.variables[name]
        return variable if variable.isascii() else f"_-{variable.encode().hex()}"

    def _type(self, attribute: Attribute) -> str:
        is_limited = _allowed_values(attribute.domain)
        return (
            f"t_{self.feel.variables[attribute.name]}" if is_limited else kind_of(attribute.domain)
        )

    def _item_definition(self, attribute: Attribute) -> list[Element]:
        if not (allowed := _allowed_values(attribute.domain)):
            return []
        parts = element("typeRef", kind_of(attribute.domain)), _text("allowedValues", allowed)
        return [element("itemDefinition", *parts, name=self._type(attribute))]

    def _input(self, attribute: Attribute) -> Element:
        variable = self.feel.variables[attribute.name]
        self.requirements[self._id(attribute.name)] = []
        return element(
            "inputData",
            *_description(attribute.question),
            element("variable", name=variable, typeRef=self._type(attribute)),
            id=self._id(attribute.name),
            name=variable,
            label=legible(attribute.name),
        )

    def _decision(self, step: Step) -> Element:
        own, variable = self._id(step.name), self.feel.variables[step.name]
        kind = "Any" if step.outputs[1:] else step.outputs[0].kind
        self.feel.read.clear()
        if step.is_formula or not step.rows:
            text = self.feel.expression(step.rows[0].values[0] if step.rows else None)
            logic = _text("literalExpression", text)
        else:
            logic = self._table(step)
        self.requirements[own] = list(map(self._id, self.feel.read))
        requirements = [
            element(
                "informationRequirement",
                element(
                    "requiredInput" if name in self.base.inputs else "requiredDecision",
                    href=f"#{self._id(name)}",
                ),
                id=f"{own}-{self._id(name)}",
            )
            for name in self.feel.read
        ]
        return element(
            "decision",
            *_description(step.purpose),
            element("variable", name=variable, typeRef=kind),
            *requirements,
            logic,
            id=own,
            name=variable,
            label=legible(step.name),
        )

    def _table(self, step: Step) -> Element:
        rows = [_Cells(row) for row in step.rows]
        uses = Counter(name for row in rows for name in row.entries)
        frequent = dict(uses.most_common(MOST_COLUMNS))
        columns = [name for name in uses if name in frequent]
        rests = [row.without(frequent.keys()) for row in rows]
        has_rest = any(rests) or not columns
        own = self._id(step.name)
        inputs = [
            _input_clause(f"{own}.in{n}", self.feel.field(name), self.plan.fields[name])
            for n, name in enumerate(columns, 1)
        ]
        if has_rest:
            inputs.append(_input_clause(f"{own}.in", "true", Field("", "boolean", "and also")))
        outputs = [self._output(f"{own}.out{n}", x) for n, x in enumerate(step.outputs, 1)]
        policy = (
            {"hitPolicy": "COLLECT", "aggregation": "SUM"} if step.adds else {"hitPolicy": "FIRST"}
        )
        rules = []
        for number, (row, cells, rest) in enumerate(zip(step.rows, rows, rests, strict=True), 1):
            entries = [cells.entries.get(name, "-") for name in columns]
            entries += [self.feel.condition(all_of(rest)) if rest else "-"] * has_rest
            rules.append(self._rule(f"{own}.{number}", entries, row))
        return element("decisionTable", *inputs, *outputs, *rules, id=f"{own}.table", **policy)

    def _output(self, own: str, field: Field) -> Element:
        component = self.feel.components.get(field.name)
        name = component[1] if component else self.feel.variables[self.feel.owners[field.name]]
        return element(
            "output", id=own, label=legible(field.heading), name=name, typeRef=field.kind
        )

    def _rule(self, own: str, entries: list[str], row: Row) -> Element:
        values = map(self.feel.expression, row.values)
        cells = [
            *(_text("inputEntry", entry) for entry in entries),
            *(_text("outputEntry", value) for value in values),
        ]
        for number, cell in enumerate(cells, 1):
            cell.set("id", f"{own}.{number}")  # a modeller shows no cell without one
        return element("rule", *_description(row.note), *cells, id=own)


class _Cells:
    def __init__(self, row: Row) -> None:
        self._cells, self._rest = row_of(row.condition)
        tests = {name: unary_tests(cell) for name, cell in self._cells.items()}
        self.entries = {name: text for name, text in tests.items() if text}

    def without(self, columns: Set[str]) -> list[Condition]:
        """What is left of the condition, once these columns have their cells."""
        placed = self.entries.keys() & columns
        return [*(cell for name, cell in self._cells.items() if name not in placed), *self._rest]


def _input_clause(own: str, text: str, field: Field) -> Element:
    expression = _text("inputExpression", text, typeRef=field.kind)
    return element("input", expression, id=own, label=legible(field.heading))


def _allowed_values(domain: Domain) -> str:
    """For the types of which the shell refuses any other value."""
    if isinstance(domain, Choice) and domain.unlisted is Unlisted.ERROR:
        return ", ".join(literal(carried(value, kind_of(domain))) for value in domain.values)
    if not isinstance(domain, Number | Date) or domain == (whole := type(domain)()):
        return ""
    if domain.low == whole.low:
        return f"<= {literal(domain.high)}"
    low, high = literal(domain.low), literal(domain.high)
    return f">= {low}" if domain.high == whole.high else f"[{low}..{high}]"


def _text(tag: str, text: str, **attributes: str) -> Element:
    return element(tag, element("text", text), **attributes)


def _description(remark: str) -> list[Element]:
    return [element("description", legible(remark))] if remark else []
