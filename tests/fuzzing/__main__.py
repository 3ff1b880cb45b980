"""Fuzz one parser for so many seconds of processor time.

python -m tests.fuzzing NAME SECONDS [SEED]
"""

import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

from tests.fuzzing.mutation import Fault, attempt, mutants, targets


def main(name="", seconds="600", seed="1"):
    known = targets()
    if name not in known:
        sys.exit(f"{__doc__}\nThe names are {', '.join(known)}.")
    counts, places = Counter(), set()
    end = time.process_time() + float(seconds)
    for data in mutants(known[name], int(seed)):
        if time.process_time() > end:
            break
        outcome = attempt(known[name], data)
        if not isinstance(outcome, Fault):
            counts["read" if outcome else "refused"] += 1
            continue
        counts["faults"] += 1
        frames = traceback.extract_tb(outcome.error.__traceback__)
        place = [(x.filename, x.lineno) for x in frames if "expertshell" in x.filename][-1:]
        if (kind := (type(outcome.error), *place)) not in places:
            places.add(kind)
            kept = Path(tempfile.mkdtemp(prefix=f"fuzz-{name}-"), "input")
            kept.write_bytes(data)
            print(kept, *traceback.format_exception(outcome.error, limit=-3), sep="\n", flush=True)
    print(f"{name}, {seconds} s:", *(f"{counts[x]:,} {x}" for x in ("read", "refused", "faults")))
    sys.exit(bool(places))


main(*sys.argv[1:])
