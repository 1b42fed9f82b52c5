"""What Python's garbage collector has to do."""

import gc


def walked():
    """How many objects a full collection goes through, while the event loop waits."""
    gc.collect()
    return len(gc.get_objects())
