"""What SQL and Python are both held to: the answers of `predict`, on cells as tables hold them."""

import math
import random
import struct
from datetime import date, datetime
from functools import cache
from itertools import product

import expertshell
from tests.export.harness import assert_agrees

NAN, INFINITY = math.nan, math.inf

KINDS = """
ASK n: number FROM -5
ASK flag: boolean
ASK day: date FROM DATE "1900-01-01"
ASK name: text
ASK closed: low | "Very High" | Żółć | NA | 3 | 2.5
ASK lenient: Red | red | "dark blue" | straße ELSE UNKNOWN
ASK open: 1 | 2 | ΟΔΟΣ ELSE OTHER
ASK ticked: Yes | No
GOAL of_n = n
GOAL of_flag = flag
GOAL of_day = day
GOAL of_name: ann | code | other BY order
GOAL of_closed = closed
GOAL of_lenient = lenient
GOAL of_open: one | two | road | other BY order
GOAL of_ticked = ticked
IF name ∈ {"Ann Lee", "Éva"} THEN of_name = ann
IF name = "1000" THEN of_name = code
OTHERWISE of_name = other
IF open = 1 THEN of_open = one
IF open = 2 THEN of_open = two
IF open = ΟΔΟΣ THEN of_open = road
OTHERWISE of_open = other
"""
GAPS = [None, "", " ", "?", "NA", "n/a", "NaN", "null", "Unknown", "#N/A", "#DIV/0!"]
TEXTS = {
    "n": ["1", " 2.5 ", "-5", "-6", "1e3", "+.5", "007", "abc", "1d", "0x10", "inf", "true"],
    "flag": ["yes", " NO ", "t", "True", "0", "1", "maybe", "2"],
    "day": ["2024-02-29", " 2024-01-31 ", "2024-01-31 23:59:00", "2023-02-29", "1899-12-31", "x"],
    "name": ["Ann Lee", " ann   LEE\t", "ann\xa0lee", "ÉVA", "Eva", "1000", "1000.0", "a|b"],
    "closed": ["low", " LOW", "very  high", "ŻÓŁĆ", "3", "3.0", "03", "2.50", "4", "lo", "|"],
    "lenient": ["Red", "red", "RED", "Dark\nBlue", "STRASSE", "Straße", "green", "Zürich"],
    "open": ["1", "1.0", " 2", "3", "οδος", "Οδοσ", "else"],
    "ticked": ["Yes", "no", "TRUE", "f", "1", "0", "perhaps"],
}
# Columns of other types: the input, its type in SQL, and its cells.
TYPED = [
    {
        "n": ("DOUBLE", [0.1, -5.0, -5.000000000000001, 1e308, NAN, -NAN, INFINITY, -INFINITY]),
        "flag": ("BOOLEAN", [True, False]),
        "day": ("DATE", [date(2024, 2, 29), date(1899, 12, 31), date(9999, 12, 31)]),
        "name": ("DOUBLE", [1000.0, 1000.5, NAN]),
        "closed": ("DOUBLE", [3.0, 2.5, 4.0, NAN]),
        "open": ("BIGINT", [1, 2, 3]),
        "ticked": ("BOOLEAN", [True, False]),
    },
    {
        "n": ("BIGINT", [3, -6, 2**53 + 1, 2**63 - 1]),
        "flag": ("BIGINT", [1, 0, 2]),
        "day": ("TIMESTAMP", [datetime(2024, 2, 29, 12, 30)]),
        "name": ("BIGINT", [1000, 7]),
        "ticked": ("DOUBLE", [1.0, 0.0, 0.5, NAN]),
    },
    {
        "n": ("REAL", [struct.unpack("f", struct.pack("f", 0.1))[0], 16777216.0, NAN]),
        "flag": ("DOUBLE", [1.0, 0.0, 10.0, NAN]),
    },
]

ARITHMETIC = """
ASK a: number
ASK b: number
GOAL plus = a + b
GOAL minus = a - -b
GOAL times = a * b
GOAL ratio = a / b
GOAL power = a ^ b
GOAL rest = mod(a, b)
GOAL least = min(a, b, 2)
GOAL root = sqrt(a)
GOAL down = floor(a)
GOAL up = ceil(a)
GOAL near = round(a)
GOAL cents = round(a, 2)
GOAL hundreds = round(a, -2)
GOAL half: number FROM 0 TO 2 = a / 2 - 1 / 4
"""
NUMBERS = [0.0, 1.0, -1.0, 2.0, 3.0, -7.0, 0.1, 0.5, -2.5, 1.005, 2.675, 0.285, 250.0, -150.0]
NUMBERS += [0.49999999999999994, 1e-7, 1e22, 1e-200, 1e200, 1e308, -1e308, None]

CALENDAR = """
ASK start: date
ASK stop: date
ASK shift: number
GOAL span = stop - start
GOAL later = shift + start
GOAL earlier = start - shift
GOAL last = max(start, stop)
GOAL age = years(start, stop)
GOAL term = months(start, stop)
GOAL quarter = year(start) + month(stop) / 100
"""
DAYS = [date(2024, 2, 29), date(2025, 2, 28), date(2025, 3, 1), date(2024, 1, 31), date(1969, 2, 1)]

PEERS = """
ASK had: low < mid < high ELSE OTHER
ASK has: low < mid < high ELSE OTHER
ASK town: text
ASK city: text
ASK size: 1 | 2 | 3
ASK n: number
ASK shade: Low | dark
GOAL rose: boolean = had < has
GOAL kept: boolean = had = has
GOAL stayed: boolean = town = city
GOAL named: boolean = shade = town
GOAL fits: boolean = size = n + 1
GOAL copy: LOW | high = had
GOAL echo: text
IF n > 1 THEN echo = town
OTHERWISE echo = "None of it"
GOAL guess: Low | dark
IF n > 1 THEN guess = shade SUPPORT {Low: 0}
OTHERWISE guess = dark SUPPORT {dark: 0}
"""
PEER_VALUES = [["low", "high", "odd"], ["low", "mid", "Odd"], ["Dark", "a  b"], ["DARK", "A b"]]
PEER_VALUES += [[2, 3], [1.0, 2.0], ["Low", "dark"]]

CERTAIN = """
ASK a: boolean
ASK b: boolean
ASK c: boolean
DERIVE germ: rod < coccus < yeast BY certainty
DERIVE ill: boolean BY certainty
GOAL drug: none | weak | strong BY certainty
IF a THEN germ = rod CF 0.6
IF b THEN germ = rod CF -0.25
IF c THEN germ = coccus CF 0.2
IF a ∧ ¬c THEN germ = yeast
IF b ∨ c THEN ill CF 0.7
IF a THEN ¬ill CF 0.3
IF 2 OF {germ = rod, ill, ¬b} THEN strong CF 0.9
IF germ > rod ∧ ¬ill THEN weak CF 0.8
IF ¬(germ = rod ∨ ill) THEN none
IF a ∧ b ∧ c THEN weak
IF a ∧ b THEN weak CF -1
"""


def crossed(names, *values):
    return [dict(zip(names, row, strict=True)) for row in product(*values)]


def assert_computes(to, **options):
    """Arithmetic, dates, attributes compared with each other, and chained certainty factors."""
    peers = expertshell.parse(PEERS)
    pairs = crossed(peers.inputs, *([*x, None] for x in PEER_VALUES))
    for text, cases in [
        (ARITHMETIC, crossed("ab", NUMBERS, NUMBERS)),
        (
            CALENDAR,
            crossed(["start", "stop", "shift"], DAYS, [*DAYS, None], [0.0, 1.5, 366.0, 1e9]),
        ),
        (PEERS, random.Random(0).sample(pairs, 150)),
        (CERTAIN, crossed("abc", *[[True, False, None]] * 3)),
    ]:
        assert_agrees(expertshell.parse(text), to, cases, probe=False, **options)


def cell_tables():
    """Tables for KINDS, as name -> (type, cells). Each row has one cell that is not empty."""
    for typed in [{name: ("TEXT", GAPS + cells) for name, cells in TEXTS.items()}, *TYPED]:
        rows = [(name, cell) for name, (_, cells) in typed.items() for cell in cells]
        yield {
            name: (
                typed.get(name, ["TEXT"])[0],
                [x if owner == name else None for owner, x in rows],
            )
            for name in TEXTS
        }


def predicted(kb, table):
    """Each row's values and statuses in turn, as `predict` gives them."""
    frame = kb.predictions({name: cells for name, (_, cells) in table.items()}).frame()
    return frame.select(x for goal in kb.goals for x in (goal, f"{goal}_status")).rows()


@cache
def chain(length):
    """Each link tests the one before it twice, so that pasting it in would double the query."""
    lines = ["ASK x: number", "DERIVE s0 = x", "GOAL last: number"]
    for n in range(1, length):
        lines += [f"IF s{n - 1} > 0 THEN s{n} = s{n - 1} + 1", f"OTHERWISE s{n} = 0"]
    return expertshell.parse("\n".join([*lines, f"IF x < 9 THEN last = s{length - 1}"]))


SPELLINGS = """
ASK listed: İzmir | Istanbul | "5 μg" | pass | 1000 | -7 ELSE OTHER
ASK free: text
ASK day: date
GOAL y: a | b BY order
IF listed IS KNOWN ∧ listed ∈ {İzmir, Istanbul, "5 μg", pass, 1000, -7} THEN a
IF free IS KNOWN ∧ free ∈ {İzmir, Istanbul, "5 μg", pass} ∨ day IS KNOWN THEN a
OTHERWISE b
"""


@cache
def crowd(voters, rules, policy, classes="abc"):
    """Random overlapping rules with support, for one rule set or in each of some voters."""
    rng = random.Random(0)
    lines = [f"ASK x{n}: number" for n in range(8)] + [f"GOAL y: {' | '.join(classes)} BY {policy}"]
    for voter in range(voters or 1):
        lines += [f"VOTER v{voter} WEIGHT {rng.randint(1, 3)}"] * bool(voters)
        for _ in range(rules):
            tests = (f"x{n} {rng.choice('<>')} {rng.random():.2f}" for n in rng.sample(range(8), 3))
            value, other = rng.sample(classes, 2)
            support = f"SUPPORT {{{value}: {rng.randint(5, 30)}, {other}: {rng.randint(0, 5)}}}"
            priority = f"RULE PRIORITY {rng.randrange(rules)}: " * (policy != "order")
            lines.append(f"{priority}IF {' ∧ '.join(tests)} THEN y = {value} {support}")
        lines += ["END"] * bool(voters)
    return expertshell.parse("\n".join(lines))


def forest(seed):
    """Voters that are trees, some with a leaf missing or no support. For `crowd_cases`."""
    rng = random.Random(seed)
    classes, policy = ["ab", "abcde", ""][seed % 3], ["mean", "vote"][seed % 6 in (3, 4)]
    flaws = [0, 0, 0.15][seed // 6 % 3]

    def paths(depth):
        if not depth:
            return [[]]
        name, cut = f"x{rng.randrange(4)}", f"{rng.random():.2f}"
        routed = f"({name} ≤ {cut} ∨ {name} IS UNKNOWN)", f"{name} IS KNOWN ∧ {name} > {cut}"
        sides = routed if rng.random() < 0.3 else (f"{name} ≤ {cut}", f"{name} > {cut}")
        return [[side, *rest] for side in sides for rest in paths(rng.randrange(depth))]

    lines = [f"ASK x{n}: number" for n in range(8)]
    lines.append(f"GOAL y: {' | '.join(classes) or 'number'} BY {policy}")
    for voter in range(5):
        lines.append(f"VOTER v{voter} WEIGHT {rng.randint(1, 3)}")
        for number, path in enumerate(paths(3)):
            value = rng.choice(classes or ["1", "2.5", "x4 + 1"])
            counts = ", ".join(f"{x}: {rng.choice([0, 1, 2, 9])}" for x in classes)
            support = f"SUPPORT {{{counts or f'n: {rng.randrange(3)}, mean: 2'}}}"
            rule = f"IF {' ∧ '.join(path)} THEN y = {value} {support * (rng.random() >= flaws)}"
            lines += [rule] * (not number or rng.random() >= flaws)
        lines.append("END")
    return expertshell.parse("\n".join(lines))


def crowd_cases(count=40):
    rng = random.Random(1)
    return [
        {f"x{n}": None if rng.random() < row % 4 / 8 else rng.random() for n in range(8)}
        for row in range(count)
    ]
