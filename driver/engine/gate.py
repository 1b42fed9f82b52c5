"""Every request to a model passes here: the one place that keeps local-only cameras on site, whatever their route."""

from collections.abc import Sequence

from driver.config.profiles import Profile
from driver.engine.pauses import Pause, Pauses
from driver.engine.provider import Provider
from driver.engine.turn import Question, TurnFailed
from driver.site.cameras.locality import Locality, media_in
from driver.tools.trail import Trail
from providers.adapter import Reply, Request, TextListener

_NOT_LOCAL = "this conversation has seen a camera that only local models may see; choose one, or start a new chat"


class Incomplete(TurnFailed):
    """A task lacks some of what its prompt names. That was logged when it was found."""


class Gate:
    """For one profile's try at one turn. `trial` is the pause that its first answer will end."""

    def __init__(
        self,
        provider: Provider,
        question: Question,
        trail: Trail,
        locality: Locality,
        pauses: Pauses,
        trial: Pause | None,
    ) -> None:
        self.provider, self.trial = provider, trial
        self.model = ""  # the ID, once one has been asked
        self._question, self._trail, self._locality, self._pauses = question, trail, locality, pauses

    async def generate(self, request: Request, on_text: TextListener | None) -> Reply:
        profile, locality = self.provider.profile, self._locality
        if not profile.local:
            require_none(locality.confined(self._trail.cameras | locality.stamps_in(request.messages)), profile)
        if self._question.surface == "task":
            self._require_all_shown(request)
        self.model = request.model.id
        reply = await self.provider.generate(request, on_text, is_trial=self.trial is not None)
        self._pauses.answered(self.provider, self.trial)
        self.trial = None
        return reply

    def _require_all_shown(self, request: Request) -> None:
        """Asked without the picture, a model would say that there is no parcel."""
        trail = self._trail
        if trail.withheld:
            raise Incomplete(_why(trail.withheld, self.provider.profile))
        if trail.missing:
            raise Incomplete("; ".join(dict.fromkeys(trail.missing)))
        if lost := set(trail.frames) - set(media_in(request.messages)):
            raise TurnFailed(f"the frame of camera {lost.pop().camera} could not be shown to model {request.model.id}")


def require_none(confined: Sequence[str], profile: Profile) -> None:
    if confined:
        remedy = "choose a local model, or start a new conversation"
        raise TurnFailed(f"{_why(confined, profile)}, so it cannot go on with what was seen: {remedy}", _NOT_LOCAL)


def _why(cameras: Sequence[str], profile: Profile) -> str:
    return f"camera {', '.join(dict.fromkeys(cameras))} is local-only, and {profile.name}.local is not true"
