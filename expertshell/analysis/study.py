"""One base or two, ready to be asked about."""

from collections.abc import Callable, Iterable
from functools import cached_property

from expertshell.analysis.answers import Answers
from expertshell.analysis.arithmetic import UnencodableError
from expertshell.analysis.clock import Clock, UnsureError
from expertshell.analysis.encoding import Encoding
from expertshell.analysis.hardness import Grader, Hardness
from expertshell.analysis.logic import Formula
from expertshell.analysis.search import Search
from expertshell.analysis.space import Space
from expertshell.analysis.witnesses import Case, Confirm, Runner
from expertshell.model.conditions import Node
from expertshell.model.values import Value


class Study:
    """Complete cases have a space of their own: its formulas are half the size."""

    def __init__(self, clock: Clock, *runners: Runner, extra: Iterable[Value] = ()) -> None:
        self.clock = clock
        self.runners = runners
        self.answers = Answers(*runners, extra=extra)
        self._encodings: dict[bool, list[Encoding]] = {}

    def hardness(self, *nodes: Node) -> Hardness:
        """Of nodes of the first base."""
        return self._grader.grade(nodes) if self.answers.landmarks.other_nodes else Hardness.LINEAR

    @cached_property
    def _grader(self) -> Grader:
        return Grader(self.runners[0].program)

    def encodings(self, complete: bool) -> list[Encoding]:
        if complete not in self._encodings:
            self.answers.fill(space := Space(self.clock, complete))
            self._encodings[complete] = [Encoding(space, x, self.answers) for x in self.runners]
        return self._encodings[complete]

    def find(
        self,
        question: Callable[..., Formula],
        confirm: Confirm,
        among: Iterable[bool] = (True, False),
    ) -> Case | None:
        """A complete case if there is one, or else one with unknown answers.

        The question makes a formula from the encoding of each base. Only the last space can prove
        that there is no case.
        """
        doubt = None
        for complete in among:
            self.clock.require()
            encodings, doubt = self.encodings(complete), None
            try:
                if (formula := question(*encodings)) is False:
                    continue
                if (case := Search(encodings[0].space, formula).find(confirm)) is not None:
                    return case
            except UnencodableError as error:
                doubt = UnsureError(f"that depends on {error}")
            except UnsureError as error:
                doubt = error
        if doubt:
            raise doubt
        return None
