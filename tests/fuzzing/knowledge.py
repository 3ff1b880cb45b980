"""Rule files, trees, scenes, cases and typed lines. What is read is then also used."""

import io
import tempfile
from contextlib import chdir, contextmanager, redirect_stderr, suppress
from functools import cache
from pathlib import Path

import expertshell
from expertshell import KnowledgeBase
from expertshell.cli.options import given_case
from expertshell.language.assembly import assemble
from expertshell.language.stencils import Doubt, skim_statements
from expertshell.language.syntax import Source, parse_statements
from expertshell.repl.commands import Leave
from expertshell.repl.shell import Shell
from expertshell.repl.workbench import Rules, Workbench
from tests.bases import CREDIT
from tests.fuzzing.mutation import Target
from tests.generated import random_base
from tests.programs import random_program

ROOT = Path(__file__).parent.parent.parent
KEYWORDS = """IF THEN AND OR NOT IN IS KNOWN UNKNOWN OF OTHERWISE RULE ASK GOAL DERIVE RELATION FACT
VOTER END WEIGHT BY CF PRIORITY SUPPORT BECAUSE ELSE OTHER FROM TO COST DATE COUNT SUM number date
text boolean any order vote mean certainty ∧ ∨ ¬ ≤ ≥ ≠ ∈ ?x ?_ sqrt( round( years("""
YAML_WORDS = (b"&a ", b"*a", b"<<: *a", b"? ", b"!!set ", b"|\n", b"---\n", b"[]", b"{}", b": ")
MIXED = f"""{CREDIT}
ASK born: date  ASK town: text  ASK stain: neg | pos
RELATION parent(a, b)  RELATION paid(a, n: number)
GOAL germ: rod | coccus BY certainty  GOAL elder
IF stain = neg ∧ born < DATE "2000-01-01" ∧ town = Oslo THEN rod CF 0.6
IF parent(?x, ?y) ∧ SUM {{?n: paid(?x, ?n)}} > 5 THEN elder(?x)
"""
PLAIN = """ASK x: number FROM 0
ASK `a b`: number
ASK c: red | "x ∧ y" | blue
GOAL g: p | q
GOAL v: p | q BY mean
DERIVE many
IF x ≤ 1.5 ∧ c = red THEN g = p SUPPORT {p: 3, q: 1}
IF x ≤ 2.5 ∧ -1 < `a b` ≤ 4 ∧ ¬hot
  THEN g = p SUPPORT {p: 5, q: 0.5}
RULE last: IF x > 3 AND c IN {red, blue} THEN g = q PRIORITY 2 BECAUSE "so"
IF -2 < `a b` ≤ 1e-7 THEN hot
# A remark.
VOTER one WEIGHT 2
  IF x ≤ 7 ∧ c IS KNOWN THEN v = p SUPPORT {p: 2}
  IF x > 7 ∧ hot THEN v = p SUPPORT {p: 9}
END
"""
CASES = [
    '{"income": 30000, "convicted": false, "stain": {"neg": 0.8}, "facts": ["parent(ann, bob)"]}',
    "answers:\n  debt: 1,200.5\n  born: 1990-02-01\nfacts:\n  paid: [[ann, 7]]",
    "parent: [[ann, cy]]\nincome: 25000",
    '{"format": "expertshell consultation", "version": 1, "setting": {}, '
    '"answers": {"town": "Oslo"}, "facts": ["paid(ann, 9)"], "withdrawn": ["parent(ann, bob)"]}',
]
DIALOGUES = [
    "set convicted = no\nset income = 30 000",
    "why\n?\nset education higher\nhow\nwhy not deny\nundo\nfacts\ntrace\nrules credit",
    "set stain = neg 0.8, pos 0.2\nset born = 31/01/1990, town = Oslo\nhow germ\nretract born",
    "set parent(ann, bob)\nset paid(ann, 7.5)\nhow elder(ann)\nwhat if debt = 5 and paid(a, 1)",
    'IF town = "Rome" THEN deny\nrestart\n:help why\n2\nwhy not elder(bob)\nskip',
]


def text_of(data):
    return data.decode(errors="replace")


def bundled(*names):
    return [(ROOT / name).read_bytes() for name in names]


@contextmanager
def scratch(name, data):
    with tempfile.TemporaryDirectory() as folder, chdir(folder), redirect_stderr(io.StringIO()):
        Path(name).write_bytes(data)
        yield name


def use(kb):
    try:
        again = expertshell.parse(str(kb))
    except expertshell.Error as error:
        raise AssertionError("what was printed cannot be read") from error
    assert again == kb
    result = kb.run({})
    str([result, *map(result.how, result)])


def read_rules(data):
    kb = expertshell.parse(text_of(data))
    use(kb)
    formatted = expertshell.format_rules(text_of(data))
    assert expertshell.parse(formatted) == kb


def rule_files():
    generated = [str(KnowledgeBase(random_base(seed))) for seed in range(12)]
    texts = [MIXED, PLAIN, *generated, *(random_program(seed)[0] for seed in range(4))]
    return [*map(str.encode, texts), *bundled("rules/leave.rules", "rules/access.rules")]


def read_plain_rules(data):
    """The quick way may give up, but whatever it does read must be what the parser reads."""
    filler = "".join(f"\nIF x > {number} THEN many" for number in range(30))
    source = Source("plain.rules", text_of(data) + filler)
    with suppress(Doubt):
        quick = assemble(skim_statements(source))
        try:
            exact = assemble(parse_statements(source))
        except expertshell.Error as error:
            raise AssertionError("only the quick way reads this") from error
        assert quick == exact
        assert [x.span for x in quick.rules] == [x.span for x in exact.rules]


def read_tree(data):
    use(expertshell.parse(text_of(data), "tree.yaml"))


def read_json(data):
    use(expertshell.parse(text_of(data), "base.json"))


def json_files():
    bases = [mixed(), *(KnowledgeBase(random_base(seed)) for seed in range(4))]
    return [kb.export("json").encode() for kb in bases]


def read_scenes(data):
    with scratch("scenes.yaml", data) as name:
        kb = expertshell.learn(name, method="winston")
    use(kb)


@cache
def mixed():
    return expertshell.parse(MIXED)


def read_case(data):
    with scratch("case.json" if data.startswith(b"{") else "case.yaml", data) as name:
        answers, facts, withdrawn = given_case(mixed().base, name, None, None)
        talk = mixed().consult()
        talk.enter(mixed().program.read_case(answers), facts, withdrawn)
    str(talk.result)


@cache
def leave():
    return expertshell.load("leave")


def read_test_cases(data):
    with scratch("leave.cases.yaml", data) as name:
        trial = leave().test(name)
    str(trial), trial.as_dict()


def read_typed(data):
    """The shell reports its errors and goes on, so one that it met is raised at the end."""
    with scratch("mixed.rules", MIXED.encode()) as name, suppress(Leave):
        bench = Workbench()
        bench.use(Rules.of_file(name))
        if Shell(bench, write=lambda _: None).run_script(text_of(data).splitlines()):
            raise expertshell.InputError("the shell refused a line")


WORDS = tuple(f" {word} ".encode() for word in KEYWORDS.split())
TARGETS = {
    "rules": Target(read_rules, rule_files, WORDS),
    "plain-rules": Target(read_plain_rules, lambda: [PLAIN.encode()], WORDS),
    "trees": Target(
        read_tree,
        lambda: bundled("kb_examples/restaurant.yaml", "kb_examples/network.yaml"),
        YAML_WORDS,
    ),
    "json": Target(read_json, json_files, (b"null", b"[]", b"{}", b'""')),
    "scenes": Target(
        read_scenes, lambda: bundled("kb_examples/arch.yaml", "kb_examples/mug.yaml"), YAML_WORDS
    ),
    "cases": Target(read_case, lambda: [x.encode() for x in CASES], YAML_WORDS),
    "test-cases": Target(read_test_cases, lambda: bundled("rules/leave.cases.yaml"), YAML_WORDS),
    "typed": Target(read_typed, lambda: [x.encode() for x in DIALOGUES], WORDS),
}
