"""A document's way from a tool's result to each provider."""

import pytest

from sim.provider import Answer, Fault
from tests.support import media
from tests.support.site import WIRES
from tests.support.turns import results, turns, use
from tests.support.workspace import workbook

NATIVE = {
    "anthropic": ["pdf"],
    "openai": ["pdf", "office"],
    "openai_compatible": ["pdf"],
    "gemini": ["pdf"],
    "ollama": [],
}
READ = use("hsyco_attachment_read", name="a.pdf")


def documents(site):
    return [document for message in site.stand_in.requests[-1].messages for document in message.documents]


@pytest.fixture
def pdf(desk):
    desk.sit(capabilities=["image", "pdf"])
    return desk.upload("a.pdf", media.pdf("Boiler")).data


@pytest.mark.parametrize("wire", WIRES)
async def test_a_document_arrives_whole_or_as_text_and_is_not_sent_in_later_turns(site, desk, pdf, wire):
    cells = desk.upload("a.xlsx", workbook(Rooms=[["hall", 21]])).data
    desk.sit(capabilities=NATIVE[wire])
    async with turns(site, wire) as run:
        run.configure(f"p.base_capabilities = {', '.join(['tools', *NATIVE[wire]])}")
        outcome = await run(READ, use("hsyco_attachment_read", name="a.xlsx"), Answer("Read."), toolbox=desk.toolbox)
        assert (outcome.answer, outcome.warnings) == ("Read.", [])
        assert documents(site) == [pdf, cells][: len(NATIVE[wire])]
        texts = results(site.stand_in.requests[-1])
        assert ("Boiler" in texts[0], "hall,21" in texts[1]) == (
            "pdf" not in NATIVE[wire],
            "office" not in NATIVE[wire],
        )
        assert (await run(Answer("Next."), history=[outcome.turn], toolbox=desk.toolbox)).answer == "Next."
    assert not documents(site) and not site.stand_in.rejections
    assert ("[no longer attached: a.pdf]" in results(site.stand_in.requests[-1])[0]) == ("pdf" in NATIVE[wire])


async def test_a_model_that_cannot_take_it_gets_a_note(site, desk, pdf):
    async with turns(site, "ollama") as run:
        outcome = await run(READ, Answer("No."), toolbox=desk.toolbox)
    assert "cannot be shown such files: a.pdf" in site.message.text and not site.message.attachments
    assert "takes no pdf files" in outcome.warnings[0]


@pytest.mark.parametrize("fault", [Fault("too_long"), Fault("invalid", "a PDF can have at most 100 pages")])
async def test_one_that_is_refused_gives_way_before_history_and_pictures(site, desk, pdf, fault):
    desk.upload("a.png", media.picture())
    look = use("hsyco_attachment_read", name="a.png")
    async with turns(site, "anthropic") as run:
        earlier = (await run(Answer("Earlier."))).turn
        outcome = await run(look, READ, fault, Answer("Done."), history=[earlier], toolbox=desk.toolbox)
    seen = site.stand_in.requests[-1]
    assert outcome.answer == "Done." and len(outcome.warnings) == 1 and "document" in outcome.warnings[0]
    assert "as_text=true" in results(seen)[1] and not documents(site)
    assert seen.messages[1].text == "Earlier." and any(message.images for message in seen.messages)
