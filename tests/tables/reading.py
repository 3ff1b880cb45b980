"""What the tests of tables look at: the values that a column is read as."""

import math
from datetime import date

from expertshell.model.domains import Date
from expertshell.tables import MISSING, encode, infer_domain


def decoded(column, domain):
    if column.labels is not None:
        return [None if code == MISSING else column.labels[code] for code in column.data]
    numbers = [None if math.isnan(x) else x for x in column.data.tolist()]
    return [x and date.fromordinal(int(x)) for x in numbers] if type(domain) is Date else numbers


def values(table, name, domain=None):
    domain = domain or infer_domain(table, name)
    column = encode(table, name, domain)
    for fault in column.faults.values():
        raise fault
    return decoded(column, domain)


def contents(table):
    return {name: values(table, name) for name in table.names}
