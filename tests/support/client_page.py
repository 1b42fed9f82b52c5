"""An occupant's page, as the Client Page tools meet it."""

import asyncio


class Page:
    @classmethod
    async def open(cls, caller, id, project="home"):
        page = cls()
        page.caller, page.id, page.feed = caller, id, await caller.watch("questions", id=id, project=project)
        await page.feed.next()
        return page

    async def answers(self, call, result):
        """The call's result. `given` is then what the page was asked with."""
        waiting = asyncio.ensure_future(call)
        asked = await self.feed.next()
        self.given = asked["given"]
        await self.caller.post(f"/tabs/{self.id}/answers/{asked['id']}", result=result)
        return await waiting
