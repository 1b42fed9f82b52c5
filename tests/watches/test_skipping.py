import pytest

from sim import scenes
from sim.provider import Answer, Fault
from sim.watchday import MINUTES, Day
from sim.watchday.run import minutes_asked


async def test_a_still_scene_is_skipped_until_it_changes_or_the_gap_ends(watch):
    await watch.start("watch.every = 1m\nwatch.gap = 3m", "Anyone at cam:a or cam:b?")
    await watch.wait(60)
    assert (watch.calls, watch.counts, watch["watch.change"], watch["so"]) == (1, (1, 1), "0.00", "1")

    watch.pictures["b"] = watch.COURIER
    await watch.wait(60)
    assert (watch.counts, watch.site.message.images) == ((2, 1), [watch.EMPTY, watch.COURIER])
    assert float(watch["watch.change"]) > 3
    for counts in (2, 2), (2, 3), (3, 3):
        await watch.wait(60)
        assert watch.counts == counts


async def test_only_the_region_counts_and_a_digit_in_it_does(watch):
    def show(degrees, lamp):
        image = scenes.boiler(degrees, "1.5")
        image.paste(lamp, (10, 100, 100, 200))
        watch.show(image)

    show("68", "red")
    await watch.start("watch.every = 1m", "Read cam:a.face", "camera.a.region.face = 20%, 20%, 60%, 60%")
    for degrees, counts in ("68", (1, 1)), ("69", (2, 1)):
        show(degrees, "blue")
        await watch.wait(60)
        assert watch.counts == counts


@pytest.mark.parametrize(
    ("options", "counts"),
    [
        ("", (2, 1)),
        ("watch.skip = on, every", (1, 2)),
        ("watch.skip = none", (3, 0)),
        ("tools = runtime_state", (3, 0)),
        ("tools = runtime_state\nwatch.skip = every", (2, 1)),
    ],
)
async def test_by_default_only_the_schedule_of_a_task_without_tools_is_skipped(watch, options, counts):
    await watch.start(f"watch.every = 1m\nwatch.on = k.bell\n{options}", "Anyone at cam:a?")
    await watch.wait(30)
    await watch.report("k.bell", "1")
    await watch.wait(31)
    assert watch.counts == counts


async def test_the_threshold_is_on_the_scale_of_the_published_change(watch):
    await watch.start("watch.every = 1m\nwatch.threshold = 6", "Anyone at cam:a?")
    image = scenes.entrance(False)
    image.paste("#74746e", (400, 310, 440, 340))
    watch.show(image)
    await watch.wait(60)
    assert watch.counts == (1, 1)
    assert 1 < float(watch["watch.change"]) < 6


async def test_a_frame_that_is_wanted_straight_after_another_is_fetched(watch):
    await watch.start("watch.on = k.bell\nwatch.cooldown = 0", "Anyone at cam:a?")
    for value in "123":
        await watch.report("k.bell", value)
    assert [result["status"] for result in watch.results] == ["ok"] * 3


async def test_only_a_valid_answer_on_the_compared_pictures_is_relied_on(watch):
    await watch.start("watch.every = 1m", "Anyone at cam:a?", script=[Fault("invalid"), Answer('{"so": false}')])
    await watch.wait(60)
    assert (watch.counts, watch["so"]) == ((2, 0), "0")

    watch.pictures["a"] = watch.COURIER  # who comes and goes between two looks, and is seen by a rule's run
    await watch.client.write("aigen.task.t.run")
    await watch.settle()
    assert watch["so"] == "1"
    watch.pictures["a"] = watch.EMPTY
    watch.site.stand_in.script.appendleft(Answer('{"so": false}'))
    await watch.wait(60)
    assert (watch.counts, watch["so"]) == ((3, 0), "0")


async def test_a_lost_camera_reads_unknown_once_and_is_asked_about_on_its_return(watch):
    await watch.start("watch.every = 1h", "Anyone at cam:a?")
    watch.results.clear()
    watch.pictures["a"] = None
    for seconds in 3600, 61, 61, 61:
        await watch.wait(seconds)
    assert (watch.calls, len(watch.results), watch["so"], watch["watch.state"]) == (1, 1, "unknown", "retrying")
    watch.pictures["a"] = watch.EMPTY
    for _ in range(2):
        await watch.wait(61)
    assert (watch.calls, watch["so"], watch["watch.state"]) == (2, "1", "watching")


async def test_a_comparison_that_fails_asks_the_model_and_does_not_end_the_watch(watch, monkeypatch):
    await watch.start("watch.every = 1m", "Anyone at cam:a?")
    with monkeypatch.context() as broken:
        broken.setattr("resolvers.cameras.lookout.Lookout.look", lambda *_: 1 / 0)
        await watch.wait(60)
    for _ in range(2):
        await watch.wait(60)
    assert watch.counts == (3, 1)


@pytest.mark.slow
@pytest.mark.timeout(600)
async def test_a_day_takes_a_tenth_of_the_calls_and_misses_nothing():
    day = Day("porch", 21)
    asked = await minutes_asked(day.picture)
    assert day.missed(asked) == []
    assert len(asked) <= MINUTES / 10
