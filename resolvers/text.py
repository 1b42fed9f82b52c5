"""A file's bytes as text. No encoding is guessed: a wrong guess would be shown, run and saved as if it were right."""

from resolvers.errors import Unavailable


def exact_text(data: bytes, encoding: str = "UTF-8") -> str:
    """With its BOM and line endings, so that it encodes to the same bytes. Raises Unavailable."""
    try:
        text = data.decode(encoding)
        if (fault := data.find(b"\0")) < 0:  # UTF-16 without a BOM would pass
            return text
    except UnicodeDecodeError as error:
        fault = error.start
    line = data.count(b"\n", 0, fault) + 1
    raise Unavailable(f"line {line} is not {encoding} text; save the file as UTF-8")


def plain_text(data: bytes) -> str:
    """Without a BOM, and with every line ending in LF. Raises Unavailable."""
    return exact_text(data).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
