"""S and G in the textbook's notation, after each example."""

from dataclasses import dataclass
from typing import Any

from expertshell.learners.concepts.boundary import general_boundary, has_converged
from expertshell.learners.concepts.collapse import Clash
from expertshell.learners.concepts.sample import Sample
from expertshell.learners.concepts.scales import Line, telling_words
from expertshell.learners.concepts.space import Barrier, VersionSpace
from expertshell.model.errors import InputError
from expertshell.model.names import counted

MEMBERS_SHOWN = 12
EXAMPLES_SHOWN = 200


@dataclass(frozen=True)
class Boundaries:
    specific: str
    general: tuple[str, ...]
    is_whole: bool  # whether that is all of G
    has_converged: bool

    @classmethod
    def of(cls, space: VersionSpace) -> Boundaries:
        if space.has_collapsed:
            return cls("none", (), True, False)
        telling = telling_words(space.scales)

        def limit(barrier: Barrier) -> str:
            scale = space.scales[barrier.column]
            if isinstance(scale, Line):
                return scale.barrier_text(barrier.within)
            word = scale.text(barrier.within)
            return word if word in telling else f"{scale.name} = {word}"

        parts = zip(space.scales, space.specific or (), strict=False)
        specific = " ".join(scale.text(part) for scale, part in parts) or "nothing"
        members, is_whole = general_boundary(space, MEMBERS_SHOWN)
        general = tuple(" ∧ ".join(map(limit, member)) or "anything" for member in members)
        return cls(specific, general, is_whole, has_converged(space))

    def as_dict(self) -> dict[str, Any]:
        return {
            "S": self.specific,
            "G": list(self.general),
            "G_is_whole": self.is_whole,
            "converged": self.has_converged,
        }

    def __str__(self) -> str:
        general = "; ".join([*self.general, *["…"] * (not self.is_whole)]) or "none"
        ending = "\nS = G: the concept is learned." if self.has_converged else ""
        return f"S: {self.specific}\nG: {general}{ending}"


@dataclass(frozen=True)
class Trace:
    attributes: tuple[str, ...]
    steps: tuple[tuple[str, Boundaries], ...]  # each example, and what it left
    untold: int

    @classmethod
    def of(cls, sample: Sample) -> Trace:
        space = VersionSpace.of(sample.scales, sample.cases[:0], sample.positive[:0])
        steps: list[tuple[str, Boundaries]] = []
        for row, case in enumerate(sample.cases[:EXAMPLES_SHOWN]):
            before, space = space, space.after(case, bool(sample.positive[row]), row)
            boundaries = steps[-1][1] if space is before else Boundaries.of(space)
            steps.append((sample.example_text(row), boundaries))
            if space.has_collapsed:
                break
        names = tuple(scale.name for scale in sample.scales)
        return cls(names, tuple(steps), len(sample.cases) - len(steps))

    def __str__(self) -> str:
        lines = [f"Attributes: {', '.join(self.attributes)}"]
        for example, boundaries in self.steps:
            lines += [example, *(f"   {line}" for line in str(boundaries).splitlines())]
        return "\n".join(
            lines + [f"… and {counted(self.untold, 'more example')}"] * bool(self.untold)
        )


def collapse_error(sample: Sample, clash: Clash, remedy: str) -> InputError:
    rows = sorted([*clash.positives, clash.negative])
    which = "No fewer would clash" if clash.is_smallest else "None of them can be spared"
    lines = [
        f"the version space collapsed: these {len(rows)} examples cannot all hold. {which}.",
        *(f"  {sample.example_text(row)}" for row in rows),
    ]
    hint = (
        "Either an example is wrong (noise), or the concept is no single conjunction of these "
        f"attributes (it is disjunctive). {remedy}"
    )
    return InputError("\n".join(lines), hint)
