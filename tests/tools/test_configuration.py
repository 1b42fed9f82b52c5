import pytest

from driver.config.secrets import Secrets
from driver.tools.installation.masking import masked
from tests.support.installation import root_of, start, write
from tests.support.site import KEY, PASSWORD

# Made up in the assumed spelling; no real hsyco.ini was at hand.
HSYCO_INI = r"""
# RemoteServerPassword = hunter-old
; hunter-older
RemoteServerPassword=hunter2
ServerName = villa  # was hunter3
hunter4
admin:hunter5
ioServers = k, keypad
ioServersType.k = KNX
ioServersOptions.k = gui=true,\
    password=hunter6,port=3671
IOSERVERSTYPE.keypad = ALARM
ioServersDescription.keypad = Porta \u00e8 C:\users
Cameras = gate.1
Camera.gate.1.URL = http\://admin\:hunter7@10.0.0.5/snap.cgi?channel=1&x=hunter8
Camera.gate.1.PTZ = axis
Camera.gate.1.Description = Cancello città
Camera.old.Password = hunter9
CommPorts = rs485
CommPort.rs485.Params = 9600,8,1,0
""".replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("key", "value", "shown"),
    [
        *((key, "1234", "***") for key in ("AlarmPIN", "Camera.Password", "sim.puk", "SnmpCommunity", "a.api_key_env")),
        ("ioServersPassword.k", "x", "***"),
        ("ioServersOptions.k", "usercode=1234, community = public,poll=5", "usercode=***, community = ***,poll=5"),
        ("ioServersOptions.k", r"password=a,b\,cd=e,poll=5", "password=***,poll=5"),
        ("ioServersOptions.k", 'pw="a,bc=d",poll=5', "pw=***,poll=5"),
        ("ioServersOptions.k", "login%3Dadmin%3Ax", "login=***"),
        ("Proxy", "admin:x@10.0.0.1", "***@10.0.0.1"),
        ("Camera.a.URL", "rtsp://admin:a b/#c@d@cam/1", "rtsp://***@cam/1"),
        ("Camera.a.URL", "rtsps://nvr:7441/aB3dE6gH9jK2mN5p", "rtsps://nvr:7441/***"),
        ("Camera.a.URL", "http://cam/user=admin_password=x_channel=1", "http://cam/user=admin_password=***"),
        ("Camera.a.Description", "Door #2, the code is 4711", "Door #2, the code is ***"),
        ("Camera.a.Description", "opens with zx9", "opens with ***"),
        ("Camera.passage.Codec", "h264", "h264"),
        ("ioServersType.keypad", "ALARM", "ALARM"),
        ("ioserver.a.maxoutputtokens", "1024", "1024"),
        ("mqtt.mirror.z.topic", "zigbee/#", "zigbee/#"),
    ],
)
def test_a_setting_is_masked_by_key_shape_and_value(key, value, shown):
    assert masked(key, value, Secrets(["zx9"])) == shown


async def test_settings_are_shown_without_secrets_or_comments(site, monkeypatch):
    monkeypatch.setenv("HUNTER_VARIABLE", "hunt")
    write(root_of(site) / "hsyco.ini", HSYCO_INI.encode("cp1252"))
    call = await start(site, "# hunter-ours\nmqtt.user = anna\nmqtt.password_env = HUNTER_VARIABLE")
    shown = await call("config_get", limit=100)
    assert "hunt" not in shown.lower() and KEY[:9] not in shown and PASSWORD not in shown
    assert "Lines of hsyco.ini that are not key = value in UTF-8, and not shown: 3." in shown
    for row in (
        "aigen.ini | timezone | Europe/Rome",
        "aigen_profiles.ini | p.api_key | ***",
        "hsyco.ini | ServerName | villa",
        "hsyco.ini | ioServersOptions.k | gui=true,password=***,port=3671",
    ):
        assert row in shown
    assert "Saved settings: 1 of" in await call("config_get", query="remote*PASSWORD")
    for tool in "config_get", "config_ioservers", "config_cameras":
        assert ": 0 of " in await call(tool, query="hunter")


async def test_ioservers_cameras_and_ports_are_listed_from_both_configurations(site):
    write(root_of(site) / "config/hsyco.ini", HSYCO_INI.encode("utf-8-sig"))
    settings = """
        ioserver.aigen.description = The concierge
        line.serial = {}
        line.serial.description = To the panel
        camera.yard.url = http://127.0.0.1:{}/snap?pwd=abc
        camera.yard.on_demand = true
        camera.yard.user = admin
        camera.yard.password = abd
        camera.yard.description = The yard
    """.format(site.home / "absent-port", site.port)  # fmt: skip
    call = await start(site, settings)
    servers = (await call("config_ioservers")).splitlines()
    assert servers[0] == "I/O servers: 3"
    assert servers[3].startswith("aigen | aigen | The concierge | type=AIGEN; provider=openai_compatible; base_url=")
    assert servers[4:] == [
        "k | HSYCO | - | Type=KNX; Options=gui=true,password=***,port=3671",
        "keypad | HSYCO | Porta è C:\\users | TYPE=ALARM",
    ]
    assert (await call("config_cameras")).splitlines()[3:] == [
        f"yard | aigen | The yard | url=http://127.0.0.1:{site.port}/snap?pwd=***; user=admin; password=***; "
        "on_demand=true; record=false; PTZ=not supported",
        "gate.1 | HSYCO | Cancello città | URL=http://***@10.0.0.5/snap.cgi?channel=1&x=***; PTZ=axis",
        "old | HSYCO | - | in Cameras=no; Password=***",
    ]
    ports = await call("config_commports")
    assert "line.serial | aigen | To the panel | device=" in ports and "baud=115200" in ports
    assert f"address=127.0.0.1:{site.port}" in ports and ports.endswith("rs485 | HSYCO | - | Params=9600,8,1,0")


async def test_an_absent_or_unfamiliar_hsyco_ini_is_said_to_be_so(site):
    call = await start(site)
    for tool in "config_get", "config_cameras":
        assert "HSYCO's own settings are unknown" in await call(tool)
    write(root_of(site) / "hsyco.ini", "VideoSources = a\n")
    assert "has no Cameras key. That spelling is assumed" in await call("config_cameras")


async def test_an_hsyco_ini_in_another_encoding_is_said_to_be_so(site):
    text = "Cameras = gate\nCamera.gate.Description = città\n"
    write(root_of(site) / "hsyco.ini", text.encode("cp1252"))
    call = await start(site)
    assert "1: Cameras = gate\n2: [this line is not key = value in UTF-8" in await call("file_read", path="hsyco.ini")
    write(root_of(site) / "hsyco.ini", text.encode("utf-16"))
    for shown in await call("file_read", path="hsyco.ini"), await call("config_cameras"):
        assert "hsyco.ini cannot be read: it is not UTF-8" in shown and "has no Cameras key" not in shown


async def test_the_file_tools_show_the_masked_form_and_only_with_both_bundles(site):
    write(root_of(site) / "hsyco.ini", HSYCO_INI)
    write(root_of(site) / "access.ini", "anna = hunter")
    call = await start(site)
    page = await call("file_read", path="hsyco.ini")
    assert "\n4: RemoteServerPassword = ***\n" in page and "hunter" not in page
    assert "line.password = ***" in await call("file_read", path="config/aigen.ini")
    assert "hsyco.ini | 5 | ServerName = villa" in await call("file_search", query="villa")
    assert (await call("file_search", query="hunter", path="hsyco.ini")).startswith("Matching lines: 0 ")
    for path in "access.ini", "config/aigen_profiles.ini":
        assert "only aigen.ini and hsyco.ini" in await call("file_read", path=path)

    write(site.home / "notes.txt", "nothing")
    call = await start(site, profile="p.tools = runtime_files")
    assert "runtime_config" in await call("file_read", path="hsyco.ini")
    assert (await call("file_search", query="villa")).startswith("Matching lines: 0 ")
