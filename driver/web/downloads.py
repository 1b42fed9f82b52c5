"""Downloads from the file cache."""

from driver.site.cache import FileCache


def downloads_api(cache: FileCache) -> list[object]:
    return []
