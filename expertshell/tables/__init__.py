"""The one reader and writer of tables."""

from expertshell.tables.column import MISSING, Column
from expertshell.tables.table import (
    Table,
    TableSource,
    encode,
    infer_choice,
    infer_domain,
    read_batches,
    read_table,
    write_table,
)

__all__ = [
    "MISSING",
    "Column",
    "Table",
    "TableSource",
    "encode",
    "infer_choice",
    "infer_domain",
    "read_batches",
    "read_table",
    "write_table",
]
