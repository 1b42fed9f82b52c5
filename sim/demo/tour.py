"""What the demo shows, through the line protocol."""

import json
from pathlib import Path

import click

from driver.cli import print_answer, printable
from driver.transports.client import Answer, LineClient, SentMessage
from sim.building import CAMERAS
from sim.building.devices import DOORBELL
from sim.console.run import run_console
from sim.demo.home import OCCUPANT, RULE, RULES_FILE, TASK, Profile
from sim.demo.project import NAME as PROJECT
from sim.demo.surroundings import MQTT_USER, Surroundings

# A session, what is staged for it, and its prompt.
_EXAMPLES = (
    ("gate", "", "someone rang the bell: describe the person you see in cam:entrance"),
    ("kitchen", "", "how many lights are on right now?"),
    ("gate", "", "compare cam:parking with cam:parking:600 and tell me which cars have left in the last ten minutes"),
    (
        "report",
        "cam:boiler, logs/energy.csv",
        "the picture is the boiler display, the file is today's consumption: is anything anomalous?",
    ),
)
_STAND_IN_NOTICE = (
    "The answers come from a stand-in, not a model: it only says what reached it.\n"
    "For real answers, add --profile config/aigen_profiles.ini:ID."
)


def introduce(profile: Profile | None) -> None:
    click.echo(f"The building, its HSYCO and its cameras ({', '.join(CAMERAS)}) are simulated.")
    click.echo(f"The answers come from the profile {profile.id}." if profile else _STAND_IN_NOTICE)


def play(around: Surroundings) -> bool:
    """Whether every prompt got an answer."""
    with LineClient(around.line, around.password) as client:
        around.wait_for_link(client)
        answered = [_show(_ring(client)), *(_show(_ask(client, *example)) for example in _EXAMPLES)]
        return all([*answered, _run_task(client)])


def hand_over(home: Path, around: Surroundings) -> None:
    click.echo(f"""
Your turn. In a browser:
  http://{around.http}/client/{PROJECT}  the house, as an occupant; name {OCCUPANT}, password {around.occupant_password}
  http://{around.http}              the Manager, whose Project Editor changes those pages; password {around.password}
Here, try:
  get k.light.*
  watch aigen.session.door.response
  set {DOORBELL} = 1
  ask what is in cam:boiler?
  ask when was the front door last opened?
Rules reload when you save {home / RULES_FILE}. From another terminal:
  mosquitto_sub -p {around.broker_port} -u {MQTT_USER} -P {around.password} -v -t 'hsyco/#'
""")
    run_console(around.line, around.password, ["aigen"])


def _ring(client: LineClient) -> Answer:
    click.echo(f"\nThe doorbell rings, and the rule in {RULES_FILE} runs:")
    click.secho(RULE, bold=True)
    message = SentMessage(session := "aigen.session.door", {})
    client.request(f"SUB {session}.*")
    client.write(DOORBELL, "1")
    while not (answer := message.hear(*client.next_change())):
        pass
    return answer


def _ask(client: LineClient, session_id: str, staged: str, prompt: str) -> Answer:
    session = f"aigen.session.{session_id}"
    click.echo()
    if staged:
        click.secho(f"IO {session}.attach = {staged}", bold=True)
        client.write(f"{session}.attach", staged)
    click.secho(f"IO {session}.send = {prompt}", bold=True)
    return client.ask(session, prompt)


def _run_task(client: LineClient) -> bool:
    click.echo("\nA task answers in typed datapoints, which read unknown where the model cannot tell:")
    task, values = "aigen.task.boiler", dict[str, str]()
    click.secho("\n".join([*(f"{key} = {value}" for key, value in TASK.items()), f"IO {task}.run = demo-1"]), bold=True)
    client.request(f"SUB {task}.*")
    client.write(f"{task}.run", "demo-1")
    while "demo-1" not in values.get(f"{task}.result", ""):
        values.update([client.next_change()])
    for name in "degrees", "summary", "reason":
        click.echo(printable(f"{task}.{name} = {values[f'{task}.{name}']}"))
    return bool(json.loads(values[f"{task}.result"])["status"] == "ok")


def _show(answer: Answer) -> bool:
    print_answer(answer)
    if answer.error:
        click.echo(f"Error: {printable(answer.error)}", err=True)
    return not answer.error
