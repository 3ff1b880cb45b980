"""The Lark grammar: the one definition of the rule language."""
