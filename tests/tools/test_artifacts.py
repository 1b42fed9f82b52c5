import base64
import codecs
import json

import pytest
from markdown_it import MarkdownIt

from tests.support import media
from tests.support.site import KEY


@pytest.mark.parametrize(("surface", "address"), [("manager", ""), ("mcp", "https://house.example")])
async def test_a_file_is_made_without_secrets_and_its_link_is_given(desk, surface, address):
    desk.sit(surface)
    text = await desk("artifact_create", name="../_a_ [1] `b_c`.txt", content=f"più\n{KEY}\ud83d")
    [file] = desk.made
    assert (desk.cache.of("ours", "generated"), file.data) == ([file], "più\n***?".encode())
    assert f'<a href="{address}{file.path}">_a_ [1] `b_c`.txt</a>' in MarkdownIt().render(text)


async def test_content_is_taken_as_models_give_it(desk):
    data = bytes(range(256))
    forms = (
        base64.encodebytes(data),
        base64.urlsafe_b64encode(data).rstrip(b"="),
        b"data:a/b;base64," + base64.b64encode(data),
    )
    files = [{"name": "a.bin", "content": form.decode(), "encoding": "Base64"} for form in forms]
    await desk("artifact_create_many", files=json.dumps(files))
    assert [file.data for file in desk.made] == [data] * 3
    await desk("artifact_create", name="a.json", content={"è": [1]}, encoding="utf-8")
    assert json.loads(desk.made[-1].data) == {"è": [1]}


@pytest.mark.parametrize("desk", ["limits.file_mb = 0.01"], indirect=True)
@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ({"name": "b.bin", "content": "no!", "encoding": "base64"}, "'b.bin' is not base64"),
        ({"name": "b.txt", "content": "x" * 11_000}, "limits.file_mb"),
        ({"name": "b.txt"}, "'b.txt' has no content"),
        ({"name": "b.xlsx", "content": "a,b"}, "write .csv"),
    ],
)
async def test_several_files_are_made_all_or_none(desk, bad, reason):
    assert reason in await desk("artifact_create_many", files=[{"name": "a.txt", "content": "a"}, bad])
    assert desk.result.failed and not desk.made and not desk.cache.of("ours", "generated")


@pytest.mark.parametrize(
    ("written", "saved"),
    [
        ("città,n\n-5,+3.5\n-1e-3,-5 °C\n-,-12%\n-5,2027-01-01\n", None),
        ('a,b\n"-1,234.5","45.1,-73.5"\n+39 02 1234,me@example.org\n"x, -y",a=b', None),
        ("a;b\r\n-5,2;-1.234,5 €\r\n", None),
        ("=1+1,@SUM(A1),-2+3,+A1\n", "'=1+1,'@SUM(A1),'-2+3,'+A1\n"),
        ('a,"=HYPERLINK(""x"")", =1\r-cmd|x,-5', 'a,"\'=HYPERLINK(""x"")",\' =1\r\'-cmd|x,-5'),
        ("a;b\n-5,2+A1;=1", "a;b\n'-5,2+A1;'=1"),
        ("a,b\nx;=1,y\t=2", "a,b\nx;'=1,y\t'=2"),
        ("\ufeff=1", "'=1"),
    ],
)
async def test_a_csv_runs_no_formula_and_keeps_its_numbers_and_accents(desk, written, saved):
    await desk("artifact_create", name="a.CSV", content=written)
    await desk("artifact_create", name="a.csv", content=base64.b64encode(written.encode()).decode(), encoding="base64")
    expected = codecs.BOM_UTF8 + (saved or written).encode()
    assert desk.made[0].data == expected and desk.made[1].data.splitlines() == expected.splitlines()


async def test_the_manager_saves_an_earlier_result_or_its_picture(desk):
    desk.upload("a.png", media.picture())
    text = await desk("attachment_read")
    picture = base64.b64decode(desk.result.images[0].base64)
    for more in {"name": "a.txt"}, {"name": "door.png"}, {"name": "door", "item": 1}:
        await desk("artifact_create", result_id="r1", **more)
    saved = [(file.name, file.data) for file in desk.made]
    assert saved == [("a.txt", text.encode()), ("door.png", picture), ("door.png", picture)]
    assert "either content or" in await desk("artifact_create", name="a.txt", result_id="r1", content="x")


@pytest.mark.parametrize("surface", ["client", "mcp"])
async def test_no_other_surface_does(desk, surface):
    desk.sit(surface)
    assert desk.arguments_of("artifact_create") == ["name", "content", "encoding"]
    assert "only for the Manager Assistant" in await desk("artifact_create", name="a.txt", result_id="r1")
