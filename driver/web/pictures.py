"""The links of analysed pictures. The link is the secret, so that a phone's notification needs no sign-in."""

from starlette.routing import BaseRoute

from driver.site.pictures import Pictures


def picture_routes(pictures: Pictures) -> list[BaseRoute]:
    return []
