import re

import pytest

from driver.config.init import write_templates
from driver.config.load import load
from driver.config.properties import ConfigError
from driver.config.settings import IOServerSettings
from tests.support.site import write_config

SETTINGS = "ioserver.aigen.profile = local\n"
PROFILES = "local.provider = ollama\nlocal.ioserver = true\n"


def loaded(home, settings="", profiles=""):
    write_config(home, SETTINGS + settings, PROFILES + profiles)
    return load(home)


def test_the_defaults_are_the_specs(tmp_path):
    config = loaded(tmp_path)
    assert config.ioservers[0].model_dump(by_alias=True) == {
        "profile": "local",
        "model": "base",
        "maxoutputtokens": 1024,
        "system": "",
        "tools.parallel": True,
        "tools.maxrounds": 8,
        "session.timeout": 0,
        "session.persist": False,
        "history": True,
        "history.maxsize": 8,
        "busy": "ignore",
        "busy.size": 8,
        "busy.expiry": 120,
        "picture.minutes": 10,
        "picture.mqtt": False,
        "loopguard": 5,
        "description": "",
    }
    assert str(config.line.listen) == "127.0.0.1:7710"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("ioserver.aigen.maxoutputtokens = 0", "line 2: ioserver.aigen.maxoutputtokens: expected greater than 0"),
        (
            "ioserver.aigen.history.maxsize = 8 # turns",
            "line 2: ioserver.aigen.history.maxsize: expected a valid integer",
        ),
        ("ioserver.aigen.history = maybe", "ioserver.aigen.history: expected true or false"),
        ("ioserver.aigen.model = mini", "ioserver.aigen.model: expected 'base' or 'advanced'"),
        ("ioserver.aigen.session.timeout = nan", "ioserver.aigen.session.timeout: expected"),
        ("ioserver.aigen.histroy.maxsize = 2", "unknown key; did you mean ioserver.aigen.history.maxsize?"),
        ("camera.front-door.2.ulr = rtsp://a/b", "did you mean camera.front-door.2.url?"),
        ("timzone = UTC", "did you mean timezone?"),
        ("ioserver.other.history = false", "ioserver.other.profile is missing"),
        ("ioserver.other.profile = cloud", "has no profile cloud; it has: local"),
        ("ioserver.mcp.profile = local", "choose another"),
        ("timezone = Mars/Olympus", "timezone: expected a time zone"),
        ("timezone = ../../etc/passwd", "timezone: expected a time zone"),
        ("line.listen = 7710", "line.listen: expected host:port"),
        ("line.password_env = NOT_SET_ANYWHERE", "'NOT_SET_ANYWHERE' is not set"),
        ("line.password = a\nline.password_env = B", "not both"),
        (r"line.password = back\slash", "line 2: write a backslash twice"),
        (r"hsyco.root = C:\users", "line 2: write a backslash twice"),
        ("hsyco.root = absent", "hsyco.root: expected a folder that exists"),
        ("[ioserver]", "line 2: expected key = value"),
        ("camera.hall.user = admin", "camera.hall: expected a url, recordings, or both"),
        ("camera.hall.url = rtsp://admin:a#b@camera/1", "camera.hall.url: expected an address"),
        ("camera.hall.recordings = rec/%Q.mp4", "camera.hall.recordings: %Q is not one of the fields"),
        ("camera.hall.recordings = rec/%Y.mp4\ncamera.hall.recordings.preset = frigate", "is the recorder's folder"),
        ("camera.hall.recordings = rec\ncamera.hall.record = true", "takes the place of recordings"),
        ("camera.hall.url = http://a\ncamera.hall.transport = udp", "only for rtsp://"),
        ("camera.hall.url = http://a\ncamera.hall.password = x", "a password needs a user"),
        ("camera.hall.url = http://a\ncamera.hall.motion = k.*", "camera.hall.motion: expected the name of one"),
        ("camera.hall.mask.a = 10, 10, 50, 20", "line 2: camera.hall.mask.a: expected percentages"),
        ("camera.hall.mask.a = 10%, 10%, 50%", "camera.hall.mask.a: expected left, top"),
        ("camera.hall.mask.a =", "line 2: camera.hall.mask.a: is empty"),
        ("camera.hall.region.a = 60%, 10%, 50%, 20%", "within the picture"),
        ("camera.hall.masks.a = 1%, 1%, 1%, 1%", "did you mean camera.hall.mask.a?"),
        ("camera.hal.mask.a = 1%, 1%, 1%, 1%", "camera.hal: expected a url"),
        ("camera.a.url = http://a\ncamera.a.b.url = http://a\ncamera.a.region.b = 1% 1% 1% 1%", "means another camera"),
        ("camera.hall.url = camera.example", "camera.hall.url: expected an address"),
    ],
)
def test_a_wrong_setting_names_its_file_key_and_what_is_expected(tmp_path, line, message):
    with pytest.raises(ConfigError, match=re.escape(message)) as error:
        loaded(tmp_path, line)
    assert str(error.value).startswith(f"{tmp_path}/config/aigen.ini")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("local.provider = claude", "line 3: local.provider: expected 'anthropic', 'openai', "),
        ("local.ioserver = false", "set local.ioserver = true"),
        ("local.provider = anthropic", "local.api_key is missing"),
        ("local.provider = openai_compatible", "local.base_url is missing"),
        ("local.base_url = localhost:11434", "local.base_url: expected an address that starts with http://"),
        ('local.api_key = "sk-quoted"', "local.api_key: expected the key alone"),
        ("local.base_reasoning = lots", "local.base_reasoning: expected 'none', "),
        ("local.base_capabilities = image, audio", "the ollama API cannot carry audio"),
        ("local.base_url = http://h/v1?api-version=2", "local.base_url cannot have a query"),
        ("local.provider = openai\nlocal.base_url = http://bob:pw@h", "local.base_url cannot have a login"),
        ("other.ioserver = true", "other.provider is missing"),
    ],
)
def test_so_does_a_wrong_profile(tmp_path, line, message):
    with pytest.raises(ConfigError, match=re.escape(message)) as error:
        loaded(tmp_path, profiles=line)
    assert "aigen_profiles.ini" in str(error.value)


@pytest.mark.parametrize(
    "line", ["local.api_key = sk marker", "sk-marker", "local.api_key_env = sk-marker", "local.base_url = marker"]
)
def test_an_error_never_repeats_what_may_be_a_key(tmp_path, line):
    with pytest.raises(ConfigError) as error:
        loaded(tmp_path, profiles=line)
    assert "marker" not in str(error.value)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("mqtt.url = 127.0.0.1:1883", "starts with mqtt:// or mqtts://"),
        ("mqtt.url = mqtt://broker/site", "mqtt.prefix"),
        ("mqtt.prefix = site/#", "without + or #"),
        ("mqtt.password = x", "mqtt.user is missing"),
        ("mqtt.url = mqtt://broker\nmqtt.certificate = ca.pem", "mqtts://"),
        ("mqtt.discovery.sessions = a.b", "session IDs"),
        ("mqtt.mirror.z.topic = a/+", "mqtt.url is missing"),
        ("mqtt.mirror.z.topc = a/+", "did you mean mqtt.mirror.z.topic?"),
        ("mqtt.url = mqtt://broker\nmqtt.mirror.z.topic = a/#/b", "a last #"),
        ("mqtt.url = mqtt://broker\nmqtt.mirror.z.topic = a/+\nmqtt.mirror.z.command = a/set", "one + for each"),
        ("mqtt.url = mqtt://broker\nmqtt.mirror.z.topic = $share/g/a", "shared subscription"),
        ("mqtt.url = mqtt://broker\nmqtt.mirror.z.command = a/set", "mqtt.mirror.z.topic is missing"),
        ("mqtt.url = mqtt://broker\nmqtt.mirror.aigen.x.topic = a", "other datapoints start with aigen"),
        ("hsyco.url = http://hsyco.example\nhsyco.password = x", "expected https://"),
        ("hsyco.url = https://hsyco.example/hsycoserver/manager\nhsyco.password = x", "only the host and port"),
        ("hsyco.url = https://hsyco.example", "hsyco.password is missing"),
        ("hsyco.fingerprint = AB:CD", "64 hex digits"),
    ],
)
def test_a_mistake_in_a_connection_is_named(tmp_path, settings, cause):
    with pytest.raises(ConfigError) as error:
        loaded(tmp_path, settings)
    assert cause in str(error.value)


def test_unknown_profile_keys_and_repeats_are_warnings(tmp_path):
    settings = "line.password = the-first\nline.password = the-second"
    config = loaded(tmp_path, settings, "local.base_modle = x")
    assert [warning.partition(", ")[2] for warning in config.warnings] == [
        "line 3: line.password: replaces the value on line 2",
        "line 3: local.base_modle: unknown key; did you mean local.base_model?",
    ]


def test_a_limited_secret_that_opens_the_manager_is_a_warning(tmp_path):
    settings = "line.password = the-first\nmanager.password = the-second\nclient.user.guest.password = the-second"
    [warning] = loaded(tmp_path, settings).warnings
    assert "client.user.guest.password is the same as manager.password" in warning


def test_a_file_as_people_type_it_reads_as_a_clean_one(tmp_path):
    clean = loaded(
        tmp_path, "timezone = Europe/Rome\nioserver.aigen.history = false\nioserver.aigen.system = Perché no?"
    )
    typed = "\ufeff# note\r\n TimeZone=europe/rome \r\n\r\nIOServer.Aigen.Profile\t=\tLocal\r\n"
    typed += "ioserver.aigen.HISTORY: No \r\n"
    typed += "ioserver.aigen.model =\r\nioserver.aigen.system = Perché \\\r\n   no?"
    (tmp_path / "config/aigen.ini").write_bytes(typed.encode())
    config = load(tmp_path)
    assert (config.zone, config.ioservers) == (clean.zone, clean.ioservers)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_as_the_cause(tmp_path, encoding):
    loaded(tmp_path)
    (tmp_path / "config/aigen.ini").write_text(SETTINGS + "ioserver.aigen.system = Perché?", encoding)
    with pytest.raises(ConfigError, match="not UTF-8"):
        load(tmp_path)


def test_a_key_comes_from_the_one_variable_that_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("SITE_KEY", "from-the-environment\n")
    profile = loaded(tmp_path, profiles="local.api_key_env = SITE_KEY").profiles["local"]
    assert profile.api_key.get_secret_value() == "from-the-environment"


@pytest.mark.parametrize(
    ("url", "deadline"),
    [
        ("https://api.example.com", 120),
        ("http://192.168.1.9:8080", 600),
        ("http://gpu:8080", 600),
        ("http://[::1]", 600),
    ],
)
def test_local_endpoints_get_longer(tmp_path, url, deadline):
    assert (
        loaded(tmp_path, profiles=f"local.provider = openai\nlocal.base_url = {url}").profiles["local"].deadline
        == deadline
    )


def test_mini_defaults_to_base_and_compaction_to_advanced(tmp_path):
    lines = "local.base_model = small\nlocal.base_reasoning = high\n"
    lines += "local.mini_reasoning = low\nlocal.advanced_model = large"
    profile = loaded(tmp_path, profiles=lines).profiles["local"]
    assigned = [profile.assignment(tier)[1] for tier in ("mini", "compaction")]
    assert [(settings.model, settings.reasoning) for settings in assigned] == [("small", "low"), ("large", None)]


def test_a_cameras_name_may_contain_dots_and_option_names(tmp_path):
    config = loaded(
        tmp_path, "camera.Yard.user.2.url = rtsp://a/1\ncamera.yard.user.2.user = x\ncamera.b.url = rtsp://a/2"
    )
    assert [(camera.name, camera.user) for camera in config.cameras] == [("Yard.user.2", "x"), ("b", "")]


def test_the_templates_load_and_so_does_each_commented_line(tmp_path):
    paths = list(write_templates(tmp_path))
    assert load(tmp_path).warnings == []
    for path in paths:
        path.write_text(re.sub(r"^#(?=\w)", "", path.read_text(), flags=re.MULTILINE))
    config = load(tmp_path)
    assert (config.warnings, list(config.profiles)) == ([], ["local", "cloud", "other"])
    assert config.ioservers[0].model_copy(update={"system": ""}) == IOServerSettings(name="aigen", profile="local")
