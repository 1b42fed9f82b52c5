"""Fuzzes each target with Atheris: python -m tests.fuzz.guided FOLDER RUNS [TARGET...]"""

import logging
import multiprocessing
import os
import sys
from functools import partial
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["datapoints", "driver", "providers", "resolvers", "sim", "state"]):
    from tests.fuzz.targets import TARGETS, attempt
    from tests.support.saved_files import furnish

OPTIONS = "-seed=1 -reload=0 -keep_seed=1 -reduce_inputs=0 -max_len=4096 -timeout=60 -rss_limit_mb=1024"
# What changing bytes at random would seldom come upon.
WORDS = ["\\ud800", "\\u0000", "NaN", "1e999", "9" * 30, "-0", "9999", "0000", "null", "[]", "{}", "\r\n", "\0"]
WORDS += ["İ", "ß", "²", "٣", "\xa0", "\u2028", "\ufeff", "́", "“", "😀"]


def attempt_or_keep(name, home, data):
    try:
        attempt(name, home, data)
    except Exception:
        print(f"The input: {data!r}", flush=True)
        raise


def fuzz(name, folder, runs):
    (corpus := folder / "corpus").mkdir(parents=True)
    for number, sample in enumerate(TARGETS[name].samples):
        (corpus / str(number)).write_bytes(sample)
    spelled = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in WORDS)
    (folder / "words").write_text("".join(f'"{word}"\n' for word in spelled))
    with (folder / "log").open("w") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    options = [*OPTIONS.split(), f"-runs={runs}", f"-dict={folder}/words", f"-artifact_prefix={folder}/", str(corpus)]
    atheris.Setup([name, *options], partial(attempt_or_keep, name, furnish(folder / "home")))
    atheris.Fuzz()


def main(folder, runs, *names):
    logging.disable()
    failed = False
    for name in names or TARGETS:
        # The fuzzer ends its process, and instrumenting the imports once is enough.
        child = multiprocessing.get_context("fork").Process(target=fuzz, args=(name, Path(folder, name), runs))
        child.start()
        child.join()
        log = Path(folder, name, "log").read_text(errors="replace")
        print(f"{name}: {log[-3000:] if child.exitcode else log.splitlines()[-1]}", flush=True)
        failed |= bool(child.exitcode)
    sys.exit(failed)


if __name__ == "__main__":
    main(*sys.argv[1:])
