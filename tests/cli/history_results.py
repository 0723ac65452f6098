#!/usr/bin/env python3
"""Prints made-up records of a commit an hour, with 2% of noise, the newest first.

Usage: history_results.py FACTOR...

Each factor is a commit's, and scales the times of the plug-in "mine". After a colon it may have a
cause: "busy" spares the fastest sample, "core" also slows the calibration, "one" slows only one
matrix, "wrong" fails the case, and "grown" is the first commit with a further matrix.
"""

import json
import random
import sys

random.seed(1)
records, sizes = [], [100 * n for n in range(1, 13)]
for hour, word in enumerate(sys.argv[1:]):
    factor, _, cause = word.partition(":")
    sizes += [100_000] if cause == "grown" else []
    for backend, share in (("ref", 1), ("mine", 0.5)):
        for size in sizes:
            is_spared = backend == "ref" or (cause == "one" and size != 300)
            scale = 1 if is_spared else float(factor)
            time = size * share * random.gauss(1, 0.02)
            record = {"schema": 1, "matrix": f"m{size}", "nnz": size, "op": "spmv"}
            record |= {"backend": backend, "format": "csr", "alg": "default"}
            record["status"] = "wrong" if cause == "wrong" and not is_spared else "ok"
            record["time_us"] = time * scale
            record["time_min_us"] = 0.98 * time * (1 if cause == "busy" else scale)
            record["calibration_us"] = 4 * (scale if cause == "core" else 1)
            record["date"] = f"2026-01-01T{hour:02}:00:00Z"
            record["labels"] = {"commit": f"{'fbdace'[hour % 6]}{hour}"}
            # One sweep ran them all, and the plug-in's new build outdated the last each time.
            record |= {"job": f"j{size}", "job_plugins": f"p{hour}", "job_revision": hour}
            records.append(record)
print("\n".join(map(json.dumps, reversed(records))))
