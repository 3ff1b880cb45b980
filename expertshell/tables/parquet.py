"""Reads Parquet, whose columns keep their types."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from expertshell.model.errors import FileError
from expertshell.tables import streams
from expertshell.tables.sources import from_memory
from expertshell.tables.table import Table

_SAMPLE_ROWS = 100
_ROW_LABELS = re.compile(r"__index_level_\d+__")  # the index of a pandas frame


def read_parquet(source: streams.Source) -> Iterator[Table]:
    on_disk = isinstance(source.file, io.BufferedReader) and not source.is_gzip()
    data = Path(source.file.name).resolve() if on_disk else io.BytesIO(source.whole())
    try:
        scan = pl.scan_parquet(data, glob=False, hive_partitioning=False)
        height = max(1, scan.select(pl.len()).collect().item())
        sample = scan.head(_SAMPLE_ROWS).collect()
        if source.in_batches:
            row_bytes = max(1, sample.width, int(sample.estimated_size()) // max(1, len(sample)))
            step = max(1, streams.BATCH_BYTES // max(row_bytes, 16))
        else:
            source.check_unpacked(height * sample.width)
            step = height
        for start in range(0, height, step):
            table = from_memory(scan.slice(start, step))
            names = [name for name in table.names if not _ROW_LABELS.fullmatch(name)]
            yield replace(table, names=names, lines=range(start + 1, start + len(table) + 1))
    except pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError:
        message = f"{source.origin} is a damaged Parquet file"
        raise FileError(message, "Is the file complete?") from None
