"""Small bases that several tests share."""

CREDIT = """\
ASK income: number FROM 1 "Gross yearly income?"
ASK debt: number FROM 0 "Total debt?" COST 5
ASK education: primary < secondary < higher "Highest education?"
ASK convicted: boolean "Any convictions?"
DERIVE load = debt / income
GOAL credit: approve | review | deny

RULE record PRIORITY 10: IF convicted THEN deny BECAUSE "Lending policy 4.2"
RULE sound:
  IF load < 0.4 ∧ 2 OF {income ≥ 25000, education ∈ {secondary, higher}, debt = 0}
  THEN credit = approve
OTHERWISE credit = review
"""
SOUND = {"income": 30000, "debt": 3000, "education": "higher", "convicted": False}

FAMILY = """\
FACT parent(ann, bob)
IF parent(?x, ?y) THEN ancestor(?x, ?y)
IF ancestor(?x, ?y) ∧ parent(?y, ?z) THEN ancestor(?x, ?z)
"""

# Norvig, Paradigms of AI Programming, chapter 16.
MYCIN_HEAD = """\
ASK site: blood | urine
ASK gram: neg | pos
ASK morphology: rod | coccus
ASK burn: no | mild | serious
ASK compromised: boolean
ASK aerobicity: aerobic | anaerobic
GOAL identity: pseudomonas | enterobacteriaceae | bacteroides BY certainty
"""
MYCIN_RULES = [
    "IF site = blood ∧ gram = neg ∧ morphology = rod ∧ burn = serious THEN pseudomonas CF 0.4",
    "IF gram = neg ∧ morphology = rod ∧ compromised THEN pseudomonas CF 0.6",
    "IF gram = neg ∧ morphology = rod ∧ aerobicity = aerobic THEN enterobacteriaceae CF 0.8",
    "IF site = blood ∧ gram = neg ∧ morphology = rod ∧ aerobicity = anaerobic "
    "THEN bacteroides CF 0.9",
]
MYCIN = MYCIN_HEAD + "\n".join(MYCIN_RULES)
BURNT = {
    "site": "blood",
    "gram": "neg",
    "morphology": "rod",
    "burn": "serious",
    "compromised": True,
}


def consult(kb, case, **options):
    """The names asked, in order, and the finished consultation."""
    talk, asked = kb.consult(**options), []
    while question := talk.next_question():
        asked.append(question.attribute)
        talk.answer(question.attribute, case.get(question.attribute))
    return asked, talk
