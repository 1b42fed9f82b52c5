"""Whether the Manager is still signed in somewhere, which a run that outlasts its request cannot otherwise tell."""

from functools import cached_property

from driver.site.visitors import MANAGER, Person, Role
from driver.web.sign_ins import MOST_PER_PERSON, SignIns


class Attendance(SignIns):
    """Only sign-ins that have been used since the start count: a saved one may be of an earlier password."""

    async def begin(self, who: Person, password: str) -> str | None:
        if token := await super().begin(who, password):
            self._note(who, token)
        return token

    async def holder(self, role: Role, token: str) -> Person | None:
        self._note(who := await super().holder(role, token), token)
        return who

    async def has_manager(self) -> bool:
        for token in self._tokens.copy():
            if await super().holder("manager", token):
                return True
        return False

    def _note(self, who: Person | None, token: str) -> None:
        if who == MANAGER:
            self._tokens[:] = [token, *(other for other in self._tokens if other != token)][:MOST_PER_PERSON]

    @cached_property
    def _tokens(self) -> list[str]:
        """The last used first."""
        return []
