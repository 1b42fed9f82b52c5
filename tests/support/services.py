"""Real Ollama, MediaMTX and Mosquitto on loopback, as installed by `.ci/services`, and a camera to feed MediaMTX."""

import getpass
import json
import os
import signal
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import av

from sim.process import free_port

MODELS = ("smol", "granite", "smolvlm")
START_SECONDS = 60
STOP_SECONDS = 10

# Without lookahead a frame leaves as soon as it is drawn, and without scene cuts only `gop` places key frames.
_LIVE = {"preset": "ultrafast", "tune": "zerolatency"}
_ENCODER_OPTIONS = {
    "libx264": _LIVE,
    "libx265": _LIVE | {"x265-params": "log-level=error"},
    # RTP's JPEG format assumes these tables, and FFmpeg's packetiser loses the restart interval that threads bring.
    "mjpeg": {"huffman": "default", "force_duplicated_matrix": "1", "threads": "1"},
}


@contextmanager
def ollama(tmp_path):
    """Run Ollama with `MODELS` and yield its base URL."""
    server_program = installed("programs", "bin/ollama")
    for model in MODELS:
        installed("models", f"manifests/registry.ollama.ai/library/{model}/latest")
    address = f"127.0.0.1:{free_port()}"
    env = {
        "HOME": str(tmp_path),
        "OLLAMA_HOST": address,
        "OLLAMA_MODELS": str(installed("models")),
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_NOPRUNE": "1",  # Other servers may be using the folder.
    }
    with serving([server_program, "serve"], env, tmp_path / "ollama.log", ready=f"Listening on {address}"):
        yield f"http://{address}"


@contextmanager
def mosquitto(tmp_path, port, *options, login=None):
    """Run a broker that keeps nothing across a restart, and yield its process. `options` are lines of its settings."""
    lines = [f"listener {port} 127.0.0.1", f"allow_anonymous {str(not login).lower()}", "set_tcp_nodelay true"]
    if login:
        passwords = tmp_path / "mosquitto.passwords"
        subprocess.run([program("mosquitto_passwd"), "-c", "-b", passwords, *login], check=True)
        lines.append(f"password_file {passwords}")
    config = tmp_path / f"mosquitto-{port}.conf"
    # Started by root, it would otherwise become a user who cannot read the test's files.
    config.write_text("\n".join([*lines, f"user {getpass.getuser()}", *options, ""]))
    command = [installed("programs", "sbin/mosquitto"), "-c", config]
    with serving(command, {}, config.with_suffix(".log"), ready=" running") as process:
        yield process


def program(name):
    return installed("programs", f"bin/{name}")


def node_tool(name, *arguments, home, timeout=100):
    """Run one of MCP's Node tools to its end, with nothing of this environment."""
    folder = installed("node", f"bin/{name}").parent
    options = {"cwd": home, "stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": timeout}
    env = {"HOME": str(home), "PATH": f"{folder}:{os.defpath}", "NO_COLOR": "1"}
    return subprocess.run([folder / name, *map(str, arguments)], env=env, **options)


@dataclass(frozen=True)
class MediaServer:
    port: int
    recordings: Path
    user: str = "camera"
    password: str = "lens-cap-42"
    secure_port: int | None = None
    process: subprocess.Popen | None = None

    def url(self, path, *, secure=False):
        if secure and not self.secure_port:
            raise ValueError("the server was started without tls")
        return f"rtsps://127.0.0.1:{self.secure_port}/{path}" if secure else f"rtsp://127.0.0.1:{self.port}/{path}"

    def url_with_credentials(self, path, *, secure=False):
        return self.url(path, secure=secure).replace("://", f"://{self.user}:{self.password}@", 1)


@contextmanager
def mediamtx(tmp_path, *, auth="basic", record=False, record_format="fmp4", port=None, udp=False, tls=None):
    """Run an RTSP server that takes any path, and yield its `MediaServer`.

    Recordings are `<recordings>/<path>/<start in UTC>.mp4`, or `.ts` in the format "mpegts". Each ends at the first key
    frame after 3 s. `udp` adds that transport, and `tls`, a certificate's path and its key's, adds an RTSPS listener.
    """
    if auth not in ("basic", "digest"):
        raise ValueError(f"auth must be 'basic' or 'digest', not {auth!r}")
    if record_format not in ("fmp4", "mpegts"):
        raise ValueError(f"record_format must be 'fmp4' or 'mpegts', not {record_format!r}")
    server_program = installed("programs", "bin/mediamtx")
    server = MediaServer(port or free_port(), tmp_path / "recordings", secure_port=free_port() if tls else None)
    server.recordings.mkdir(parents=True, exist_ok=True)
    address = f"127.0.0.1:{server.port}"
    settings = {
        **dict.fromkeys(("api", "hls", "metrics", "playback", "pprof", "rtmp", "srt", "webrtc"), False),
        "rtspAddress": address,
        "writeQueueSize": 8192,  # The default holds less than one 4K keyframe.
        "rtspTransports": ["tcp"],
        "rtspAuthMethods": [auth],
        "authInternalUsers": [
            {"user": server.user, "pass": server.password, "permissions": [{"action": "publish"}, {"action": "read"}]}
        ],
        "pathDefaults": {
            "record": record,
            "recordPath": f"{server.recordings}/%path/%Y-%m-%d_%H-%M-%S-%f",
            "recordFormat": record_format,
            "recordSegmentDuration": "3s",
            "recordDeleteAfter": "0s",  # Never, so that a test can add old files.
        },
        "paths": {"all_others": {}},
    }
    if udp:
        settings["rtspTransports"] = ["tcp", "udp"]
        settings["rtpAddress"], settings["rtcpAddress"] = _free_udp_pair()
    if tls:
        address = f"127.0.0.1:{server.secure_port}"  # This listener opens last.
        settings |= {"rtspEncryption": "optional", "rtspsAddress": address}
        settings["rtspServerCert"], settings["rtspServerKey"] = map(str, tls)
    if udp and tls:
        settings["srtpAddress"], settings["srtcpAddress"] = _free_udp_pair(besides=settings["rtpAddress"])
    config = tmp_path / f"mediamtx-{server.port}.yml"
    config.write_text(json.dumps(settings, indent=2))  # JSON is YAML.
    with serving(
        [server_program, config], {"TZ": "UTC"}, config.with_suffix(".log"), ready=f"listener opened on {address}"
    ) as process:
        yield replace(server, process=process)


@contextmanager
def publish(url_with_credentials, draw, *, size=(640, 480), fps=10, gop=20, codec="libx264"):
    """Publish the PIL images that `draw()` returns, scaled to `size`, as a live RTSP stream.

    The block is entered once the server has the stream. The stream ends quietly if the server goes away; any other
    error in the publishing thread is raised on entry or exit.
    """
    live, stop = threading.Event(), threading.Event()

    def run():
        options = {"rtsp_transport": "tcp", "timeout": str(START_SECONDS * 1_000_000)}
        try:
            with av.open(url_with_credentials, "w", format="rtsp", container_options=options) as output:
                stream = output.add_stream(codec, rate=fps, options=_ENCODER_OPTIONS.get(codec))
                stream.width, stream.height = size
                stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
                stream.codec_context.gop_size = gop
                output.start_encoding()  # Shakes hands now, so that the clock does not run meanwhile.
                for tick in _ticks(fps, stop):
                    frame = av.VideoFrame.from_image(draw())
                    frame.pts = tick
                    for packet in stream.encode(frame):
                        output.mux(packet)
                        live.set()
        except (av.error.BrokenPipeError, av.error.ConnectionResetError):
            if not live.is_set():
                raise

    with ThreadPoolExecutor(1, "publish") as thread:
        publisher = thread.submit(run)
        try:
            _wait_until(lambda: live.is_set() or publisher.done())
            if not live.is_set():
                raise publisher.exception(timeout=0)  # TimeoutError if it is still trying.
            yield
        finally:
            stop.set()
            publisher.result()


def _ticks(fps, stop):
    """Yield frame numbers when they are due. Late ones are skipped, so that stream time keeps to the clock."""
    start, tick = time.monotonic(), 0
    while not stop.wait(start + tick / fps - time.monotonic()):
        yield tick
        tick = max(tick + 1, int((time.monotonic() - start) * fps))


def _free_udp_pair(besides=None):
    """Addresses for RTP and RTCP: an even port and the next."""
    while True:
        with socket.socket(type=socket.SOCK_DGRAM) as rtp, socket.socket(type=socket.SOCK_DGRAM) as rtcp:
            rtp.bind(("127.0.0.1", 0))
            host, port = rtp.getsockname()
            if port % 2 == 0 and f"{host}:{port}" != besides:
                with suppress(OSError):
                    rtcp.bind((host, port + 1))
                    return f"{host}:{port}", f"{host}:{port + 1}"


def root():
    return Path(os.environ.get("AIGEN_SERVICES") or Path(__file__).parents[2] / ".services").resolve()


def installed(part, name=""):
    path = root() / part / name
    if not (path.exists() and (root() / part / ".installed").exists()):
        raise FileNotFoundError(f"{path} is not installed: run .ci/services")
    return path


@contextmanager
def serving(command, env, log, *, ready):
    """Run a server with nothing but `env`, since these programs take settings from the environment.

    Its log tells when it is ready: an open port could be someone else's.
    """
    with log.open("ab") as sink:
        start = sink.tell()
        process = subprocess.Popen(
            command, env=env, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink, start_new_session=True
        )

    def output():
        return log.read_bytes()[start:].decode(errors="replace")

    try:
        _wait_until(lambda: ready in output() or process.poll() is not None)
        if ready not in output():
            raise RuntimeError(f"{command[0].name} did not start:\n{output()}")
        yield process
    finally:
        process.send_signal(signal.SIGINT)  # Lets MediaMTX finish its recordings.
        with suppress(subprocess.TimeoutExpired):
            process.wait(STOP_SECONDS)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # Ollama's runners can outlive it.
        process.wait()


def _wait_until(condition):
    deadline = time.monotonic() + START_SECONDS
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
