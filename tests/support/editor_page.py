"""The Project Editor as a person uses it, on a small project."""

import asyncio

from playwright.async_api import expect

PROJECT = """<project title="Flat on the third floor" width="800" height="500" skin="blue">
	<page id="home" title="Home">
		<!-- the installer's note -->
		<text id="heading" pos="x20y20" width="400" height="40" text="Good evening" size="28" bold="true"/>
		<container id="lights" pos="x20y80" width="300" height="200" label="Lights" icon="lightbulb">
			<switch id="kitchen" pos="x20y50" width="260" height="40" label="Kitchen" datapoint="$kitchen"/>
			<slider id="dimmer" pos="x20y100" width="260" height="60" label="Living room" datapoint="$dimmer" unit="%"/>
		</container>
		<button id="away" pos="x400y80" width="140" height="40" label="Away" datapoint="$away" value="1" glow="soft"/>
		<gauge id="wind" pos="x400y160" width="140" height="120" needle="red"><zone from="0"/></gauge>
	</page>
	<page id="garden" title="Garden and the terrace behind the garage"/>
</project>
"""


def write_project(web, text=PROJECT, name="flat"):
    path = web.site.home / "www/projects" / name / "index.xml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


class EditorPage:
    def __init__(self, page):
        self.page = page
        self.canvas = page.get_by_role("application", name="Canvas")
        self.tree = page.get_by_role("tree", name="Objects", include_hidden=True)
        self.selected = self.tree.locator("[aria-selected=true] .name")
        self.pages = page.locator(".page-list li")
        self.unsaved = page.get_by_text("Unsaved", exact=True)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True).last

    def field(self, name):
        return self.page.locator(".attributes").get_by_label(name, exact=True).first

    def drawn(self, text):
        return self.canvas.locator(".object", has_text=text).last

    async def open(self, name="flat"):
        await self.button(name).click()
        await expect(self.canvas.locator(".surface")).to_be_visible()

    async def panel(self, name):
        if await self.page.locator(".switcher").is_visible():
            await self.button(name).click()

    async def at(self, x, y):
        """Where a point of the project's page is on the screen."""
        return await self.canvas.locator(".surface").evaluate(
            """(node, point) => {
                const { x, y, width } = node.getBoundingClientRect();
                return [x, y].map((start, axis) => start + point[axis] * width / node.offsetWidth);
            }""",
            [x, y],
        )

    async def click(self, x, y):
        await self.page.mouse.click(*await self.at(x, y))

    async def drag(self, start, end, drops=True):
        await self.page.mouse.move(*await self.at(*start))
        await self.page.mouse.down()
        await self.page.mouse.move(*await self.at(*end), steps=4)
        if drops:
            await self.page.mouse.up()

    async def swipe(self, start, end):
        touch = await self.page.context.new_cdp_session(self.page)
        (x, y), (to_x, to_y) = await self.at(*start), await self.at(*end)
        for kind, part in ("touchStart", 0), ("touchMove", 0.5), ("touchMove", 1):
            point = {"x": x + (to_x - x) * part, "y": y + (to_y - y) * part}
            await touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
        await touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    async def press(self, *keys):
        for key in keys:
            await self.page.keyboard.press(key)

    async def has_place(self, **wanted):
        await asyncio.gather(*(expect(self.field(name)).to_have_value(str(value)) for name, value in wanted.items()))

    async def save(self):
        await expect(self.unsaved).to_be_visible()
        await self.press("Control+s")
        await expect(self.unsaved).to_be_hidden()
