"""A patch for `Running`: on SIGUSR1, counts what Python holds into a file beside the home."""

import gc
import json
import signal
import sys
from collections import Counter
from pathlib import Path

FILE = Path(sys.argv[-1]).with_name("census.json")


def count(*_):
    gc.unfreeze()  # or what the driver made as it started would not be walked
    gc.collect()
    sys._clear_type_cache()
    blocks, objects = sys.getallocatedblocks(), gc.get_objects()
    kinds = Counter(f"{kind.__module__}.{kind.__qualname__}" for kind in map(type, objects))
    references = sum(map(len, map(gc.get_referents, objects)))  # all at once, they would add to the resident memory
    found = {"blocks": blocks, "references": references, "kinds": kinds}
    (draft := FILE.with_suffix(".tmp")).write_text(json.dumps(found))
    draft.replace(FILE)


signal.signal(signal.SIGUSR1, count)
