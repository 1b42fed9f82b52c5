"""Skills on disk, and the Manager's model using them."""

from tests.support.chat import NO_TITLES, Chat, use
from tests.support.installation import root_of, write


def header(name, description="Does a thing."):
    return f"---\nname: {name}\ndescription: {description}\n---\n"


class Bench:
    def __init__(self, web):
        self.web, self.site, self.root = web, web.site, root_of(web.site)
        self.folder = self.root / "aigen/skills"

    async def start(self, settings="", profile=""):
        self.manager = await self.web.start(f"{NO_TITLES}hsyco.root = {self.root}\n{settings}", profile)
        self.chat, self.table = await Chat.new(self.manager), self.site.table

    def install(self, name, text=None, within=""):
        return write(self.root / within / "aigen/skills" / name / "SKILL.md", text or header(name)).parent

    def save(self, source):
        write(self.install("mine") / "scripts/a.js", source)

    async def call(self, tool, **arguments):
        self.site.stand_in.script.append(use(tool, **arguments))
        assert await self.chat.ask("Go.") == "idle"
        return self.site.message.text.partition("\n")[2]

    async def read(self, name="", path="", **more):
        return await self.call("skill_read", name=name, path=path, **more)

    async def run(self, source, input=None):
        self.save(source)
        return await self.call("skill_run", name="mine", script="scripts/a.js", input=input)
