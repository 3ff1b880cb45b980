"""The one reader and writer of tables. Polars is imported only when a table needs it."""

from expertshell.tables.column import MISSING, Column
from expertshell.tables.encoder import encode
from expertshell.tables.inference import infer_choice, infer_domain
from expertshell.tables.sources import TableSource, read_batches, read_table
from expertshell.tables.table import ReadOptions, Table
from expertshell.tables.writer import write_beside, write_table

__all__ = [
    "MISSING",
    "Column",
    "ReadOptions",
    "Table",
    "TableSource",
    "encode",
    "infer_choice",
    "infer_domain",
    "read_batches",
    "read_table",
    "write_beside",
    "write_table",
]
