"""A conversation with the Assistant, followed as a page follows it."""

from sim.provider import Answer, Call

NO_TITLES = "assistant.titles = false\n"  # or a title's request would take the next scripted answer


def use(tool, said="", **arguments):
    return Answer(said, [Call(f"hsyco_{tool}", arguments)], thinking="a tool")


def text_of(node):
    return node if isinstance(node, str) else "".join(map(text_of, node[2:]))


class Chat:
    def __init__(self, caller, id):
        self.caller, self.id, self.path = caller, id, f"/assistant/conversations/{id}"
        self.entries, self.items = [], []

    @classmethod
    async def new(cls, caller):
        return await cls.open(caller, (await caller.post("/assistant/conversations"))["id"])

    @classmethod
    async def open(cls, caller, id):
        chat = cls(caller, id)
        chat.feed = await caller.watch("conversation", id=id)
        await chat.next()
        return chat

    async def next(self):
        item = await self.feed.next()
        while item.get("more"):
            item = (piece := await self.feed.next()) | {"entries": item["entries"] + piece["entries"]}
        self.items.append(item)
        self.state, start, entries = item["state"], item["start"], item["entries"]
        assert start <= len(self.entries)
        if kept := item["kept"]:
            entries = [entries[0] | {"blocks": self.entries[start]["blocks"][:kept] + entries[0]["blocks"]}]
        self.entries[start:] = entries

    async def until(self, condition):
        while not condition():
            await self.next()

    async def post(self, action, **data):
        await self.caller.post(f"{self.path}/{action}", **data)

    async def start(self, text, **more):
        self._before = self.state["updated"]
        await self.post("messages", text=text, **more)

    async def ended(self):
        """The status once the run that was started last is over."""
        busy = ("thinking", "compacting")
        await self.until(lambda: self.state["updated"] != self._before and self.state["status"] not in busy)
        return self.state["status"]

    async def run(self, action, **data):
        self._before = self.state["updated"]
        await self.post(action, **data)
        return await self.ended()

    async def ask(self, text, **more):
        return await self.run("messages", text=text, **more)

    async def upload(self, name, data=b"text"):
        return (await self.caller.request("POST", f"{self.path}/uploads", params={"name": name}, data=data))["id"]

    @property
    def lines(self):
        """Each entry in brief."""
        return list(map(_line, self.entries))

    @property
    def tags(self):
        return {upload["name"]: upload["submitted"] for upload in self.state["uploads"]}


def _line(entry):
    match entry["kind"]:
        case "work":
            return "work: " + ", ".join(f"{s['tool'].removeprefix('hsyco_')} {s['status']}" for s in entry["steps"])
        case "answer":
            return "answer: " + "|".join(map(text_of, entry["blocks"]))
        case "files":
            return "files: " + ", ".join(file["name"] for file in entry["files"])
    return f"{entry.get('tone', entry['kind'])}: {entry['text']}"
