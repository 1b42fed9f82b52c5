"""Files that are small until they are opened."""

import struct
import zipfile
import zlib

from tests.support.capped import MB


def deflated(piece, times):
    """A zlib stream without its end, made at no cost: after a full flush, a block can be repeated."""
    packer = zlib.compressobj()
    first, following = (packer.compress(piece) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + following * (times - 1)


def black_png(width, height):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    head = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    rows = chunk(b"IDAT", deflated(bytes(1 + 3 * width) * 10, height // 10))
    return b"\x89PNG\r\n\x1a\n" + head + rows + chunk(b"IEND", b"")


def pdf_with(stream):
    """Of one page, whose content is that zlib stream."""
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]/Resources<</Font<<>>>>/Contents 4 0 R>>",
        b"<</Filter/FlateDecode/Length %d>>\nstream\n%s\nendstream" % (len(stream), stream),
    ]
    body, table = b"%PDF-1.7\n", b"xref\n0 5\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    return body + table + b"trailer\n<</Root 1 0 R/Size 5>>\nstartxref\n%d\n%%%%EOF" % len(body)


def write_docx(path, padding, *, understated=False):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("word/document.xml", "w") as text:
            text.write(b"<p>Boiler</p>")
            for size in [MB] * (padding // MB) + [padding % MB]:
                text.write(b" " * size)
        if understated:
            archive.filelist[0].file_size = 1000
