"""Knows a backup of a home by its first bytes, wherever it has been put and whatever it is called."""

import os

BACKUP_MARK = "aigen-backup.tar"  # the name in its gzip header
_GZIP_WITH_NAME = b"\x1f\x8b\x08\x08"
_NAME_AT = 10


def is_backup(descriptor: int) -> bool:
    start = os.pread(descriptor, _NAME_AT + len(BACKUP_MARK), 0)
    return start.startswith(_GZIP_WITH_NAME) and start[_NAME_AT:] == BACKUP_MARK.encode()
