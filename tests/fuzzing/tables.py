"""Tables, from their bytes to typed columns, and out again as CSV."""

import io
from contextlib import redirect_stdout
from unittest.mock import patch

from expertshell.tables import encode, infer_domain, read_batches, read_table, streams, write_table
from tests.fuzzing.mutation import Target

LOANS = """city,code,amount,opened,doors,paid
Málaga,007,12500.5,2024-01-31,2,yes
"Zürich, CH",012,"1,300",2023-11-02,4,no
São João,130,-250.75,,5more,yes
"two
lines",007,n/a,2022-03-14,2,NO
"""
LEDGER = """Sales;2024

shop;day;sold;price
north;31/01/2024;1.250;2,5 €
north;01/02/2024;950;(3,75)
north Total;;2.200;
shop;day;sold;price
south;02/02/2024;12;#DIV/0!
Total;;2.212;

Source: the ledger
"""
FROM_R = '"a" "b"\n"1" 1.5 "x y"\n"2" NA "z"\n'
ARFF = r"""% Loans
@relation loans
@attribute 'home town' {Oslo, 'St. John\'s, NL', NA}
@attribute size real
@attribute opened date "yyyy-MM-dd"
@attribute remark string
@attribute class {0,1}
@data
'St. John\'s, NL', 1.5, 2024-01-31, "a, b", 1 % a remark
?,?,?,x,0
Oslo,-2e3,2023-11-02,'',1
"""
JSON_LINES = """{"city": "Málaga", "amount": 12500.5, "opened": "2024-01-31", "paid": true}
{"city": "Z\\u00fcrich", "amount": 1300, "opened": null, "paid": false}

{"paid": true, "amount": "-250,75", "code": "007"}
"""


def read(data):
    with _given(data):
        table = read_table("-")
    for name in table.names[:20]:
        assert len(encode(table, name, infer_domain(table, name)).data) == len(table)
    with _given(data), patch.object(streams, "BATCH_BYTES", max(64, len(data) // 3)):
        frames = [batch.frame for batch in read_batches("-")]
    with redirect_stdout(io.TextIOWrapper(io.BytesIO())):
        write_table(frames[-1:], None, like=table)


def _given(data):
    return patch("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))


def _delimited():
    return [
        LOANS.encode(),
        LOANS.replace("\n", "\r\n").encode("cp1252"),
        LOANS.replace(",", "\t").replace("1\t3", "13").encode("utf-16"),
        LEDGER.encode(),
        FROM_R.encode(),
        b"n,x\n" + b"".join(b"%d,%d.5\n" % (n, n % 7) for n in range(70)),
    ]


TARGETS = {
    "csv": Target(read, _delimited, (b"sep=;\n", b"Subtotal", b"=1+1", b"45123", b"1/2/24")),
    "arff": Target(read, lambda: [ARFF.encode()], (b"relational", b"{0 1}", b"@end", b"integer")),
    "jsonl": Target(read, lambda: [JSON_LINES.encode()], (b"NaN", b"[1]", b'{"a": {}}', b'""')),
}
