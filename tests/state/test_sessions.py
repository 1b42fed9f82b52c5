import tempfile
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from driver.engine.history import trimmed
from providers.messages import AssistantMessage, Media, Native, Text, ToolCall, ToolMessage, ToolResult, UserMessage
from state.conversation import Conversation, SessionState, decode, encode, encode_update
from state.sessions import SessionStore

NOON = datetime(2026, 7, 14, 12, tzinfo=UTC)
STATE = SessionState(NOON, NOON)
STEPS = ["turn", "turn", "state", "clear", "undo", "close", "restart"]


def turn(text):
    return [UserMessage([Text(text)]), AssistantMessage(f"about {text}", [])]


def test_format_1_opens_whole():
    call = ToolCall("call_1", "switch", {"light": 1, "fade": None})
    image = Media("image", "hall", "image/png", "AAAA")
    native = Native("gemini/model", [{"thoughtSignature": "c2ln", "empty": None}], outlasts_turn=True)
    messages = [
        UserMessage([image, Text("luce più forte")]),
        AssistantMessage("", [call], native),
        ToolMessage([ToolResult(call, "refused", [image], failed=True)]),
        AssistantMessage("No.", cameras=("hall!",)),
    ]
    state = SessionState(NOON, NOON, "error", "No.", "failed", "late", True, 1, 2, 3, 4, 5, ("cam:hall",))
    state = replace(state, writes="k.a = 1", writes_so_far="k.b = 0", waiting=2)
    expected = Conversation(state, (messages,))
    assert decode(Path(__file__).with_name("format-1.jsonl").read_bytes()) == expected
    assert decode(encode(expected)) == expected


def test_a_crash_at_any_byte_of_an_append_keeps_the_earlier_turns():
    before = Conversation(STATE, (turn("one"),))
    update = encode_update(Conversation(STATE, (*before.turns, turn("two"))), turn("two"))
    for length in range(1, len(update)):
        loaded = decode(encode(before) + update[:length])
        assert (loaded.turns, loaded.state.status) == (before.turns, "error")


@settings(max_examples=40)
@given(st.lists(st.sampled_from(STEPS), max_size=20), st.integers(0, 6))
async def test_the_file_always_matches_the_last_save(steps, max_messages):
    with tempfile.TemporaryDirectory() as folder:
        store = SessionStore(Path(folder))
        current = earlier = Conversation(STATE)
        for number, step in enumerate(steps):
            if step == "restart":
                await store.close()
                store = SessionStore(Path(folder))
                current = (await store.load()).conversations.get("s", Conversation(STATE))
                continue
            state = replace(current.state, answers=number)
            following = {
                "turn": Conversation(state, trimmed((*current.turns, turn(str(number))), max_messages)),
                "state": Conversation(state, current.turns),
                "undo": earlier,
            }
            earlier, current = current, following.get(step, Conversation(state))
            assert await store.save("s", None if step == "close" else current) is None
            saved = [decode(path.read_bytes()) for path in Path(folder).iterdir()]
            assert saved == ([] if step == "close" else [current])
        await store.close()


async def test_a_file_stays_small_and_private_however_long_the_session_runs(tmp_path):
    store = SessionStore(tmp_path / "sessions")
    path, turns, most_lines = tmp_path / "sessions/s.jsonl", (), 0
    for number in range(200):
        turns = trimmed((*turns, turn(str(number))), 8)
        await store.save("s", Conversation(STATE, turns))
        most_lines = max(most_lines, path.read_bytes().count(b"\n"))
    await store.close()
    assert most_lines < 50
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)


async def one_turn_after_a_restart(folder, max_messages=0):
    store = SessionStore(folder)
    turns = (await store.load()).conversations["s"].turns
    saved = Conversation(STATE, trimmed((*turns, turn("again")), max_messages))
    await store.save("s", saved)
    await store.close()
    data = (folder / "s.jsonl").read_bytes()
    assert decode(data) == saved
    return data


async def test_a_long_conversation_is_appended_to_after_a_restart(tmp_path):
    path = tmp_path / "s.jsonl"
    path.write_bytes(before := encode(Conversation(STATE, tuple(turn(str(number)) for number in range(1000)))))
    after = await one_turn_after_a_restart(tmp_path)
    assert (after.startswith(before), after.count(b"\n")) == (True, before.count(b"\n") + 1)
    path.write_bytes(after + b'{"turn":[')
    await one_turn_after_a_restart(tmp_path)


async def test_a_file_stays_small_when_each_turn_follows_a_restart(tmp_path):
    (tmp_path / "s.jsonl").write_bytes(encode(Conversation(STATE)))
    assert max([(await one_turn_after_a_restart(tmp_path, 8)).count(b"\n") for _ in range(60)]) < 50
