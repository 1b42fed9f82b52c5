"""The links of analysed pictures. The link is the secret, so that a phone's notification needs no sign-in."""

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from driver.site.cameras.pictures import PATH, Pictures

# Another site may show it. Without CORS, that site's script still cannot read it.
_HEADERS = {"cross-origin-resource-policy": "cross-origin", "x-robots-tag": "noindex"}


def picture_routes(pictures: Pictures) -> list[BaseRoute]:
    async def picture(request: Request) -> Response:
        if (jpeg := pictures.jpeg(request.path_params["key"])) is None:
            return PlainTextResponse("There is no such picture, or its link has expired.", 404)
        return Response(jpeg, media_type="image/jpeg", headers=_HEADERS)

    return [Route(PATH + "{key}.jpg", picture)]
