"""A person on the board who has a phone's width and no pointer."""

_MOST_KEYS = 150
PHONE = {"width": 360, "height": 640}


class AtTheKeyboard:
    """`page_of` opens a page for their address, and `look` is called on each page that they see."""

    def __init__(self, team, page_of, look, address):
        self.team, self.page_of, self.look, self.address = team, page_of, look, address
        self.page = None

    async def open(self, label):
        self.page = self.page or await self.page_of(self.address, viewport=PHONE)
        await self.page.goto(f"/reviews/{self.team.id}")
        return await self._follow(self.page.locator(f".menu a:text-is('{label}')"))

    async def send(self, **answers):
        for name, answer in answers.items():
            await self._answer(name, answer)
        return await self._follow(self.page.locator("form button"))

    change = send

    async def confirm(self):
        return await self._follow(self.page.locator("#preview button"))

    async def typed(self, name):
        return await self.page.input_value(f"[name={name}]")

    async def _answer(self, name, answer):
        field, keyboard = self.page.locator(f"[name={name}]"), self.page.keyboard
        await self._reach(field)
        if await field.first.get_attribute("type") != "radio":
            await keyboard.press("Control+A")
            return await keyboard.insert_text(answer)
        await keyboard.press("Space")
        for _ in range(await field.count()):
            if await self.page.input_value(f"[name={name}]:checked") == answer:
                return None
            await keyboard.press("ArrowDown")
        raise AssertionError(f"{name} has no choice {answer}")

    async def _follow(self, control):
        await self._reach(control)
        async with self.page.expect_navigation(timeout=60_000):
            await self.page.keyboard.press("Enter")
        await self.look(self.page)
        assert await self.page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        shown = await self.page.inner_text("main")
        assert "impact-review " not in shown
        return shown

    async def _reach(self, controls):
        closed = controls.first.locator("xpath=ancestor::details[not(@open)]/summary")
        if await closed.count():
            await self._tab_to(closed)
            await self.page.keyboard.press("Enter")
        await self._tab_to(controls)

    async def _tab_to(self, controls):
        for _ in range(_MOST_KEYS):
            if await controls.evaluate_all("all => all.includes(document.activeElement)"):
                return
            await self.page.keyboard.press("Tab")
        raise AssertionError(f"The keyboard does not reach {controls}")
