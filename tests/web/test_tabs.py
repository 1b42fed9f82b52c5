import asyncio

import pytest

from datapoints.refusal import Refused
from driver.site.tabs import Tabs
from driver.site.visitors import MANAGER, Person


def test_the_manager_page_in_use_is_asked():
    tabs = Tabs("http://site.example")
    with tabs.joined("a", MANAGER, "") as first, tabs.joined("b", MANAGER, "") as second:
        with tabs.joined("c", Person("client", "first"), "home"):
            tabs.mark_used(Person("client", "first"), "c")
            tabs.mark_used(Person("client", "first"), "b")
            assert tabs.manager() is first
        tabs.mark_used(MANAGER, "b")
        assert tabs.manager() is second
    with pytest.raises(Refused, match=r"open the Manager at http://site\.example/,"):
        tabs.manager()


async def test_a_page_that_closes_or_stays_silent_fails_its_questions(virtual_time):
    with Tabs("").joined("a", MANAGER, "") as tab:
        unanswered = asyncio.create_task(tab.ask("editor.show"))
        await tab.questions.get()
        await virtual_time.advance(15)
        with pytest.raises(Refused, match="did not answer"):
            await unanswered
        cut_off = asyncio.create_task(tab.ask("editor.show"))
        await tab.questions.get()
    for asking in cut_off, tab.ask("editor.show"):
        with pytest.raises(Refused, match="closed or reloaded"):
            await asking
