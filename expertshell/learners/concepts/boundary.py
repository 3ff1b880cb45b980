"""Listing the general boundary G, a few members at a time: it may have millions."""

from collections.abc import Iterator
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from expertshell.learners.concepts.scales import Range
from expertshell.learners.concepts.space import Barrier, Flags, VersionSpace

MAX_STEPS = 100  # for each member that is asked for

type Member = tuple[Barrier, ...]


class Boundary(NamedTuple):
    members: list[Member]
    is_whole: bool


def general_boundary(space: VersionSpace, most: int) -> Boundary:
    members: list[Member] = []
    for step, member in enumerate(_search(space)):
        if step == MAX_STEPS * most + len(space.scales) or (
            member is not None and len(members) == most
        ):
            return Boundary(_in_order(members), False)
        members += [] if member is None else [member]
    return Boundary(_in_order(members), True)


def has_converged(space: VersionSpace) -> bool:
    """Whether S = G: the negatives that miss S in one attribute alone hem it in on all sides."""
    room = [scale.whole for scale in space.scales]
    for column, within in (limits[0] for limits in space.barriers if len(limits) == 1):
        room[column] = _overlap(room[column], within)
    return tuple(room) == space.specific


def bits(flags: Flags) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _search(space: VersionSpace) -> Iterator[Member | None]:
    """Each member once, with None for every other step. Sets of negatives are bit masks.

    A member is a set of barriers that keeps every negative out, and of which none could be
    widened: each is the only one against some negative that stands right behind it. This is
    Murakami and Uno's search for minimal hitting sets.
    """
    behind: dict[Barrier, int] = {}
    for place, limits in enumerate(space.barriers):
        for barrier in limits:
            behind[barrier] = behind.get(barrier, 0) | 1 << place
    excluded = {barrier: bits(barrier.excludes(space.negatives)) for barrier in behind}

    def branches(chosen: dict[Barrier, int], inside: int, free: list[Barrier]) -> Iterator[_Node]:
        """`chosen` has for each barrier the negatives that depend on it alone."""
        free = [
            x
            for x in free
            if behind[x] & inside
            and all(y & ~excluded[x] and not _are_apart(x, z) for z, y in chosen.items())
        ]
        if inside & ~reduce(or_, map(excluded.__getitem__, free), 0):
            return
        first = inside & -inside
        options = sorted(
            (x for x in free if excluded[x] & first), key=lambda x: not behind[x] & first
        )
        for place, barrier in enumerate(options):
            needs = {x: alone & ~excluded[barrier] for x, alone in chosen.items()}
            tried = set(options[: place + 1])  # any member with one of those is listed already
            rest = [x for x in free if x not in tried]
            yield needs | {barrier: behind[barrier] & inside}, inside & ~excluded[barrier], rest

    stack: list[Iterator[_Node]] = [iter([({}, (1 << len(space.negatives)) - 1, list(behind))])]
    while stack:
        if (node := next(stack[-1], None)) is None:
            stack.pop()
        elif node[1]:
            stack.append(branches(*node))
            yield None
        else:
            yield tuple(sorted(node[0]))


type _Node = tuple[dict[Barrier, int], int, list[Barrier]]


def _overlap(one: Range, other: Range) -> Range:
    return Range(max(one.low, other.low), min(one.high, other.high))


def _are_apart(one: Barrier, other: Barrier) -> bool:
    low, high = _overlap(one.within, other.within)
    return one.column == other.column and low > high


def _in_order(members: list[Member]) -> list[Member]:
    return sorted(members, key=lambda member: (len(member), member))
