"""The tree view: the steps to each goal, as an outline or as a graph."""

from collections.abc import Iterator

from expertshell.export.pictures.graph import Graph, Kind, Stroke, advice
from expertshell.export.pictures.outline import Item, implication, outline
from expertshell.export.pictures.scope import Scope
from expertshell.export.pictures.steps import Step, Steps
from expertshell.model.names import counted


def lines(scope: Scope) -> Iterator[str]:
    steps = Steps(scope)
    for goal in steps.goals():
        if _is_bare(goal):
            yield _text(goal)
        yield from outline(_item(goal.below[0] if _is_bare(goal) else goal), scope.width)
    yield from advice(_omission(steps))


def graph(scope: Scope) -> Graph:
    steps, picture = Steps(scope), Graph(is_tree=True)
    goals = steps.goals()
    if len(goals) == 1 and _is_bare(goals[0]):
        picture.caption.append(f"The tree that decides {goals[0].box.title}.")
        goals = goals[0].below
    for goal in goals:
        _draw(picture, goal)
    picture.omission = _omission(steps)
    return picture


def _is_bare(goal: Step) -> bool:
    """Whether the goal's box would say nothing but its name."""
    return len(goal.below) == 1 and not goal.box.details


def _omission(steps: Steps) -> str:
    return f"Folded away at “…”: {counted(steps.hidden, 'rule')}" if steps.hidden else ""


def _item(step: Step, opening: str = "if") -> Item:
    if step.is_rule:
        rank = f"{step.answer}: " if step.answer else ""
        return Item(implication(f"{rank}{opening} {step.box.title}", _text(step.below[0])))
    joint = " → " if step.box.kind is Kind.RESULT else ": "
    below = [
        _item(inner, "else if" if step.is_ladder and place else "if")
        for place, inner in enumerate(step.below)
    ]
    return Item((step.answer and step.answer + joint) + _text(step), below)


def _text(step: Step) -> str:
    return step.box.title + (f"  ({'; '.join(step.box.details)})" if step.box.details else "")


def _draw(picture: Graph, step: Step) -> int:
    box, previous = picture.add(step.box), None
    for inner in step.below:
        head = _draw(picture, inner)
        if previous is None:
            is_fork = not (step.is_rule or step.is_ladder)
            picture.join(box, head, inner.answer, Stroke.BRANCH if is_fork else Stroke.PLAIN)
        else:
            picture.join(previous, head, "no", Stroke.ONWARD)
        previous = head if step.is_ladder else None
    return box
