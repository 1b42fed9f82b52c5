"""Makes one pickled call for the driver, and writes back its result or its refusal."""

import pickle
import sys

from resolvers.errors import Unavailable
from resolvers.limits import MB, confine_process

confine_process(int(sys.argv[1]), 512 * MB)
try:
    outcome = pickle.load(sys.stdin.buffer)()
except Unavailable as refusal:
    outcome = refusal
except OSError as error:
    outcome = Unavailable(f"the disk cannot be used: {str(error.strerror).lower()}")
except MemoryError:
    outcome = Unavailable("that needs too much memory; ask for less")
pickle.dump(outcome, sys.stdout.buffer)
