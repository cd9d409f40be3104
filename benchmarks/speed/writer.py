"""Run as another process: add one memory for each line of input, and answer when it is stored."""

import sys

from . import data, stores

if __name__ == "__main__":
    lookup = data.Lookup()
    store = stores.ours(sys.argv[1], lookup, namespace=sys.argv[2])
    rows = data.synthetic(data.BATCH, seed=3)
    rows.taught_to(lookup)
    for _, row in zip(sys.stdin, rows.batches(1), strict=False):
        row.add_to(store)
        print(flush=True)
