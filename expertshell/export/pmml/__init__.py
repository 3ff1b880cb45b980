"""A base as a PMML 4.4 mining model: a chain with a segment for each rule set and each voter."""

from expertshell.export.pmml.model import write_pmml

__all__ = ["write_pmml"]
