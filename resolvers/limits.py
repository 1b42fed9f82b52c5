from dataclasses import dataclass

KB = 1024
MB = 1024 * KB
MAX_SIDE = 1280  # of a picture that is scaled


@dataclass(frozen=True, slots=True)
class Limits:
    attachments: int = 32
    file_mb: float = 12
    megapixels: float = 100
    unpacked_mb: float = 100
