import asyncio

from tests.manual.reference import reference

for path, text in asyncio.run(reference()).items():
    path.write_text(text)
