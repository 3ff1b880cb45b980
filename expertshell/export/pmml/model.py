"""The fields and segments of a PMML document.

Each table is a flat tree, whose first true node scores the number of its row. The segment's output
fields look up that row's values, and go on to compute the formulas that later segments read.
"""

from collections.abc import Sequence, Set
from xml.etree.ElementTree import Element

from expertshell.export.firsthit.logic import constants
from expertshell.export.firsthit.planning import plan_of
from expertshell.export.firsthit.steps import Step, carried, formula, kind_of
from expertshell.export.markup import FORBIDDEN, document, element, legible
from expertshell.export.pmml.expressions import (
    Expressions,
    finite,
    indicator,
    optype,
    predicate,
    value_text,
)
from expertshell.export.refusal import parts_of, refusal
from expertshell.model.base import RuleBase
from expertshell.model.conditions import (
    ALWAYS,
    Constant,
    Expression,
    Operation,
    Reference,
)
from expertshell.model.domains import Choice, Number, Unlisted
from expertshell.model.rules import Attribute, Rule

_DATA_TYPES = {"boolean": "boolean", "number": "double", "date": "double", "string": "string"}


def write_pmml(base: RuleBase) -> str:
    return document(_Chain(base).pmml())


class _Segment:
    def __init__(self, name: str, nodes: Sequence[Element] = ()) -> None:
        self.name, self.nodes = name, list(nodes)
        self.outputs: dict[str, Element] = {}
        self.read: dict[str, None] = {}


class _Chain:
    def __init__(self, base: RuleBase) -> None:
        self.base, self.plan = base, plan_of(base, "PMML", checks_lists=True)
        self.fresh = self.plan.names.fresh
        self.expressions = Expressions()
        self.segments = [_Segment("formulas")]
        self.indicators: dict[Expression, str] = {}
        # A goal's own name is kept for the last segment, and a date's for its text.
        self.renamed = {goal: self.fresh(f"{goal} value") for goal in base.goals}
        self.dates = [x.name for x in self.plan.inputs if kind_of(x.domain) == "date"]
        self.renamed |= {name: self.fresh(f"{name} day number") for name in self.dates}

    def pmml(self) -> Element:
        _check_characters(self.base, self.plan.fields.keys())
        for name in self.dates:
            self.segments[0].read[name] = None
            reading = formula("read_date(iso_or_zeros(text))", text=Reference(name))
            day = self.expressions.expression(reading, str)
            self._output(self.renamed[name], "double", day)
        for step in self.plan.steps:
            if step.is_formula or step.adds:
                self._formula(step)
            else:
                self._table(step)
        self._answers()
        segments = [self._segment(segment) for segment in self.segments if segment.outputs]
        model = element(
            "MiningModel",
            element("MiningSchema", *map(_mining_field, self.plan.inputs)),
            element("Segmentation", *segments, multipleModelMethod="modelChain"),
            functionName="regression",
        )
        header = [element("Annotation", legible(self.base.header))] if self.base.header else []
        screened = self.plan.screened
        return element(
            "PMML",
            element("Header", element("Application", name="expertshell"), *header),
            element(
                "DataDictionary", *(_data_field(x, x.name in screened) for x in self.plan.inputs)
            ),
            element("TransformationDictionary", *self.expressions.definitions()),
            model,
            xmlns="http://www.dmg.org/PMML-4_4",
            version="4.4",
        )

    def _field(self, name: str, segment: _Segment | None = None) -> str:
        name = self.renamed.get(name, name)
        (segment or self.segments[-1]).read[name] = None
        return name

    def _expression(self, node: Expression) -> Element:
        return self.expressions.expression(node, self._field)

    def _output(self, name: str, data_type: str, *value: Element, is_final: bool = False) -> None:
        self.segments[-1].outputs[name] = element(
            "OutputField",
            *value,
            name=name,
            optype=optype(data_type),
            dataType=data_type,
            feature="transformedValue" if value else "predictedValue",
            isFinalResult=value_text(is_final),
        )

    def _formula(self, step: Step) -> None:
        [output] = step.outputs
        terms = [
            finite(value)
            if row.condition == ALWAYS
            else Operation("*", (indicator(row.condition), value))
            for row in step.rows
            if (value := row.values[0])
        ]
        total = Operation("sum", tuple(terms)) if terms[1:] else terms[0]
        name = self.renamed.get(output.name, output.name)
        self._output(name, _DATA_TYPES[output.kind], self._expression(total))

    def _indicator(self, node: Expression) -> str:
        if node not in self.indicators:
            self.indicators[node] = self.fresh("test")
            self._output(self.indicators[node], "double", self._expression(node))
        return self.indicators[node]

    def _table(self, step: Step) -> None:
        segment = _Segment(step.name)

        def field(name: str) -> str:
            return self._field(name, segment)

        for number, row in enumerate(step.rows, 1):
            test = predicate(row.condition, field, lambda node: field(self._indicator(node)))
            note = element("Extension", name="note", value=legible(row.note))
            segment.nodes.append(element("Node", *[note] * bool(row.note), test, score=str(number)))
        self.segments.append(segment)
        row_field = self.fresh(f"{step.name} row")
        self._output(row_field, "integer")
        for position, output in enumerate(step.outputs):
            values = {n: x for n, row in enumerate(step.rows, 1) if (x := row.values[position])}
            data_type = _DATA_TYPES[output.kind]
            if all(isinstance(value, Constant) for value in values.values()):
                lookup = _lookup(row_field, values, data_type)
            else:
                lookup = self._expression(_selection(Reference(row_field), list(values.items())))
            self._output(self.renamed.get(output.name, output.name), data_type, lookup)

    def _answers(self) -> None:
        self.segments.append(_Segment("goals"))
        for goal in self.base.goals:
            kind = self.plan.fields[goal].kind
            template = "when(isNotMissing(x), iso_text(date_digits(x)))" if kind == "date" else "x"
            value = self._expression(formula(template, x=Reference(goal)))
            self._output(
                goal, "double" if kind == "number" else _outer_type(kind), value, is_final=True
            )

    def _segment(self, segment: _Segment) -> Element:
        read = [name for name in segment.read if name not in segment.outputs]
        fields = (
            element("MiningField", name=name, invalidValueTreatment="asIs")
            for name in read or [self.plan.inputs[0].name]  # the schema wants at least one
        )
        tree = element(
            "TreeModel",
            element("MiningSchema", *fields),
            element("Output", *segment.outputs.values()),
            element("Node", element("True"), *segment.nodes, score="0"),
            modelName=legible(segment.name),
            functionName="regression",
            noTrueChildStrategy="returnLastPrediction",
        )
        return element("Segment", element("True"), tree)


def _lookup(row_field: str, values: dict[int, Expression], data_type: str) -> Element:
    rows = (
        element("row", element("number", str(number)), element("value", value_text(x.value)))  # type: ignore[union-attr]
        for number, x in values.items()
    )
    return element(
        "MapValues",
        element("FieldColumnPair", field=row_field, column="number"),
        element("InlineTable", *rows),
        outputColumn="value",
        dataType=data_type,
    )


def _selection(row: Reference, values: list[tuple[int, Expression]]) -> Expression:
    """The value of the row that matched, found by halving."""
    if len(values) == 1:
        number, value = values[0]
        is_row = formula("equal(row + 0, n)", row=row, n=Constant(float(number)))
        return Operation("when", (is_row, finite(value)))
    half = len(values) // 2
    is_early = Operation("lessThan", (row, Constant(float(values[half][0]))))
    return Operation(
        "when", (is_early, _selection(row, values[:half]), _selection(row, values[half:]))
    )


def _outer_type(kind: str) -> str:
    return "string" if kind == "date" else _DATA_TYPES[kind]


def _data_field(attribute: Attribute, is_screened: bool) -> Element:
    domain, kind = attribute.domain, kind_of(attribute.domain)
    limits = []
    if isinstance(domain, Choice) and domain.unlisted is not Unlisted.OTHER and not is_screened:
        limits = [element("Value", value=value_text(carried(x, kind))) for x in domain.values]
    elif isinstance(domain, Number) and domain != Number():
        low, high = value_text(domain.low), value_text(domain.high)
        limits = [element("Interval", closure="closedClosed", leftMargin=low, rightMargin=high)]
    data_type = _outer_type(kind)
    return element(
        "DataField", *limits, name=attribute.name, optype=optype(data_type), dataType=data_type
    )


def _mining_field(attribute: Attribute) -> Element:
    is_lenient = getattr(attribute.domain, "unlisted", None) is Unlisted.UNKNOWN
    treatment = "asMissing" if is_lenient else "returnInvalid"
    return element("MiningField", name=attribute.name, invalidValueTreatment=treatment)


def _check_characters(base: RuleBase, used: Set[str]) -> None:
    attributes = [attribute for attribute in base.attributes if attribute.name in used]
    rules = [rule for rule in base.rules if rule.target in used]
    texts: list[tuple[Rule | Attribute, object]] = [(rule, rule.voter) for rule in rules]
    texts += [(x, text) for x in attributes for text in (x.name, *getattr(x.domain, "values", ()))]
    texts += [(where, x) for where, root in parts_of(attributes, rules) for x in constants(root)]
    for where, text in texts:
        if isinstance(text, str) and (match := FORBIDDEN.search(text)):
            construct = f"the character {legible(match[0])}, which XML cannot hold"
            raise refusal("PMML", construct, where, "Take it out of the name or the value.")
