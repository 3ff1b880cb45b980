"""A base as a chain of first-hit tables, which is what PMML and DMN can both say.

Neither standard knows a conflict, or a rule that is still open: a row matches or it does not.
So the shell's reasoning about those is spelt out here, once, in further rows and tables.
"""
