"""Each example in the manual is run, or read by whatever a user would give it to."""

import asyncio
import json
import re
import shlex
import subprocess
import tomllib
from fnmatch import fnmatchcase

import click
import javaproperties
import pytest
import yaml

from driver.cli import main
from driver.config.load import load
from driver.rules.files import rule_problems
from driver.site.projects.document import Document, attributes_of
from driver.site.projects.objects import warnings
from sim.camera import SimCamera
from sim.provider import Answer
from tests.manual.pages import PAGES, ROOT, examples
from tests.support import media
from tests.support.site import PASSWORD, write_config

# What the pages take for granted.
SETTINGS = """
    timezone = UTC
    line.password = a-long-password
    mqtt.url = mqtt://broker.example
    ioserver.aigen.profile = local
    camera.entrance.url = rtsp://camera.example/1
    camera.door.url = rtsp://camera.example/2
    camera.door.region.mat = 25%, 60%, 50%, 40%
    camera.boiler.url = rtsp://camera.example/3
    camera.nursery.url = rtsp://camera.example/4
"""
PROFILES = """
    local.provider = ollama
    local.ioserver = true
    onsite.provider = ollama
    cloud.provider = anthropic
    cloud.ioserver = true
    cloud.api_key = a-provider-key
"""
READERS = {"json": json.loads, "toml": tomllib.loads, "yaml": yaml.safe_load}
# These are run by the tests of their feature, which look for them in the page.
RUN_ELSEWHERE = {
    ("console.md", "script"): "tests/console/test_with_rules.py",
    ("session-files.md", "js"): "tests/tools/test_code_run_on_files.py",
    ("skills.md", "js"): "tests/skills/test_running.py",
    ("skills.md", "markdown"): "tests/skills/test_running.py",
    ("tools.md", "csv"): "tests/tools/test_directory.py",
}


def each(*languages):
    return pytest.mark.parametrize("example", [found for name in languages for found in examples(name)], ids=str)


def test_no_example_goes_untried():
    """`text` is output, or a diagram."""
    tried = {"ini", "events", "protocol", "sh", "xml", "text", *READERS}
    untried = [e for e in examples() if e.language not in tried and (e.page.name, e.language) not in RUN_ELSEWHERE]
    assert list(map(str, untried)) == []
    for (page, _), test in RUN_ELSEWHERE.items():
        assert page in (ROOT / test).read_text()


@each("ini")
def test_settings_load_without_a_warning(example, tmp_path):
    settings, profiles = javaproperties.loads(SETTINGS), javaproperties.loads(PROFILES)
    for key, value in javaproperties.loads(example.text).items():
        (profiles if key.startswith(("local.", "cloud.", "onsite.")) else settings)[key] = value
    write_config(tmp_path, javaproperties.dumps(settings), javaproperties.dumps(profiles))
    (tmp_path / "empty-porch.jpg").write_bytes(media.picture(format="JPEG"))
    assert load(tmp_path).warnings == []


@each("events")
async def test_rules_compile(example, site):
    (site.home / "example.txt").write_text(example.text)
    site.configure("rules = example.txt")
    count, problems = await rule_problems(load(site.home))
    assert (count > 0, problems) == (True, [])


@each("protocol")
async def test_a_dialogue_takes_place(example, site):
    """The driver says more than a page shows, so its lines are looked for in their order."""
    lines = [line if line[:2] in ("> ", "< ") else f"> {line}" for line in example.text.splitlines()]
    answers = re.findall(r'\.response = (".+")', example.text)
    site.stand_in.script.append(Answer(json.loads(answers[0]) if answers else '{"present": true}'))
    with SimCamera() as camera:
        settings = [
            *(f"camera.{name}.url = {camera.snapshot_url}" for name in ("door", "entrance")),
            "ioserver.aigen.task.parcel.prompt = Is there a parcel in cam:door?",
            "ioserver.aigen.task.parcel.field.present = boolean",
        ]
        client = await site.start("\n".join(settings))
        if "AUTH" in example.text:
            client = await site.client(password=None)
        else:
            await client.request("SUB aigen.*")
        async with asyncio.timeout(60):
            for line in lines if "< " in example.text else [*lines, "< OK"]:
                if line.startswith("> "):
                    client.send(line[2:].replace("AUTH secret", f"AUTH {PASSWORD}"))
                    continue
                while not fnmatchcase(heard := await client.line(), line[2:].replace("...", "*")):
                    assert heard.startswith("VALUE "), line


@each("xml")
def test_every_object_and_attribute_of_a_project_is_drawn(example):
    text = (
        example.text
        if example.text.startswith("<project")
        else f'<project><page id="a">{example.text}</page></project>'
    )
    drawn = list(Document(text.encode()).root.iterdescendants())
    assert len(drawn) > 3
    assert [warning for element in drawn for warning in warnings(element.tag, attributes_of(element))] == []


@each("sh")
def test_shell_commands_are_well_formed(example):
    subprocess.run(["sh", "-n"], input=example.text, text=True, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_commands_and_options_that_a_page_names_exist(page):
    scripts = "".join(example.text for example in examples("sh") if example.page == page)
    lines = re.findall(r"`aigen ([^`]+)`", page.read_text()) + re.findall(
        r"(?m)(?:^|/bin/)aigen ([a-z][^#|>\n]*)", scripts
    )
    for name, *words in map(shlex.split, lines):
        command = main.get_command(context := click.Context(main), name)
        assert command, name
        options = {flag for option in command.get_params(context) for flag in (*option.opts, *option.secondary_opts)}
        assert set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", " ".join(words))) <= options, (name, words)
    for name in re.findall(r"\./dev bench ([a-z_]+)", page.read_text()):
        assert list(ROOT.glob(f"benchmarks/{name}*")), name


@each(*READERS)
def test_other_programs_files_parse(example):
    assert READERS[example.language](example.text)
