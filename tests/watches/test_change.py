import io
import itertools
from random import Random

import pytest
from PIL import Image, ImageDraw, ImageFont

from resolvers.cameras.lookout import Lookout
from sim import scenes
from sim.watchday import PLACES, Day
from sim.watchday.light import Light
from sim.watchday.places import speckled

NIGHT, NOON = 200, 780


def jpeg(image, quality=75):
    data = io.BytesIO()
    image.save(data, "JPEG", quality=quality)
    return data.getvalue()


def brightness(picture):
    return sum(Image.open(io.BytesIO(picture)).reduce(8).tobytes())


def changes(first, *later, may_have_clock=False):
    """Of each later picture, when only the first was answered on."""
    lookout = Lookout(may_have_clock=may_have_clock)
    assert lookout.look(first) is None
    lookout.accept()
    return [lookout.look(picture) for picture in later]


def filmed(place, minute, thing=None, colour=None):
    scene = PLACES[place].draw(Random(5))
    if thing:
        scene.paste(colour, thing)
    return jpeg(Light(PLACES[place], Random(5)).film(scene, minute, Random(f"{minute} {thing}")))


@pytest.mark.parametrize("minutes", [(NIGHT, NIGHT + 1), (340, 400), (NOON, NOON + 5), (1100, 1130)])
def test_noise_and_daylight_are_no_change(minutes):
    assert changes(*(filmed("porch", minute) for minute in minutes))[0] < 1


def test_a_lamp_and_heavy_compression_are_no_change():
    dark, lit = filmed("garage", NIGHT), filmed("garage", 1300)
    assert brightness(lit) > 1.5 * brightness(dark)
    assert changes(dark, lit)[0] < 1
    scene = PLACES["porch"].draw(Random(5))
    assert changes(jpeg(scene, 90), jpeg(scene, 40))[0] < 1


@pytest.mark.parametrize(
    ("minute", "thing", "colour"),
    [
        (NOON, (300, 250, 306, 256), (40, 40, 40)),  # small
        (NOON, (300, 250, 340, 280), (98, 99, 101)),  # faint
        (NOON, (300, 250, 320, 270), (190, 96, 96)),  # as bright as the floor
        (NIGHT, (300, 250, 320, 266), (50, 50, 50)),
        (NIGHT, (0, 0, 640, 360), (30, 30, 30)),  # over the lens
    ],
)
def test_a_thing_is_a_change_when_it_comes_and_when_it_goes(minute, thing, colour):
    without, with_it = filmed("garage", minute), filmed("garage", minute + 1, thing, colour)
    assert min(changes(without, with_it) + changes(with_it, without)) >= 1


def test_a_thing_that_fades_in_is_found_though_no_step_is():
    steps = [filmed("garage", NOON, (300, 250, 340, 280), (level,) * 3) for level in range(122, 60, -6)]
    assert max(changes(one, other)[0] for one, other in itertools.pairwise(steps)) < 1
    assert changes(*steps)[-1] >= 1


@pytest.mark.parametrize(("old", "new"), [("08", "09"), ("05", "06"), ("68", "88"), ("13", "18")])
def test_one_digit_of_a_small_dim_meter(old, new):
    def meter(digits, seed):
        image = Image.new("RGB", (120, 32), (120, 132, 112))
        ImageDraw.Draw(image).text((60, 16), f"4710{digits}", (50, 56, 50), ImageFont.load_default(20), "mm")
        return jpeg(speckled(image, Random(seed), 3))

    same, other = changes(meter(old, 1), meter(old, 2), meter(new, 3))
    assert same < 1 <= other


@pytest.mark.parametrize("colours", [("#20c020", "#e02020"), ("#181818", "#e0e0d0")])
@pytest.mark.parametrize("size", [(1, 1), (3, 200), (40, 40)])
def test_a_region_that_shows_only_a_lamp(colours, size):
    assert changes(*(jpeg(Image.new("RGB", size, colour)) for colour in colours))[0] >= 1


def test_a_picture_of_another_size_cannot_be_compared():
    assert changes(jpeg(scenes.entrance(False)), jpeg(scenes.entrance(False).resize((320, 240)))) == [None]


def test_the_simulated_cameras_stamp_is_learnt():
    pictures = [Day("garage", 5).picture(minute) for minute in range(NOON, NOON + 6)]
    assert max(changes(*pictures, may_have_clock=True)[2:]) < 1 <= min(changes(*pictures))


def test_a_clock_in_a_corner_is_learnt_and_hides_nothing_else():
    def picture(minute, thing=None):
        image = PLACES["porch"].draw(Random(5))
        text = f"2026-07-14 12:{minute:02}:00"
        ImageDraw.Draw(image).text((630, 350), text, "white", ImageFont.load_default(14), "rs", stroke_width=1)
        if thing:
            image.paste("black", thing)
        return jpeg(image)

    *ticks, thing = changes(*map(picture, range(6, 13)), picture(13, (400, 335, 415, 350)), may_have_clock=True)
    assert max(ticks[2:]) < 1 <= thing


def test_a_parcel_just_above_a_clock_is_seen_at_night():
    def picture(minute):
        scene = PLACES["porch"].draw(Random(5))
        if minute == 112:
            scene.paste((190, 150, 96), (570, 290, 610, 318))
        image = Light(PLACES["porch"], Random(5)).film(scene, minute, Random(minute))
        text, font = f"2026-07-14 01:{minute % 60}:{minute * 7 % 60:02}", ImageFont.load_default(14)
        ImageDraw.Draw(image).text((630, 350), text, "white", font, "rs", stroke_width=1, stroke_fill="black")
        return jpeg(image)

    *_, tick, parcel = changes(*map(picture, range(106, 113)), may_have_clock=True)
    assert tick < 1 <= parcel


def test_comings_and_goings_at_the_edge_are_not_taken_for_a_clock():
    pictures = [filmed("garage", NOON, (300, 320, 330, 350) if n % 2 else None, "black") for n in range(8)]
    assert min(changes(*pictures, may_have_clock=True)) >= 1


def test_a_faint_thing_that_comes_just_as_the_sun_does():
    day = Day("porch", 12)
    assert [event.kind.name for event in day.events if event.start == 519] == ["faint thing"]
    cloud, thing = changes(*(day.picture(minute) for minute in range(514, 520)), may_have_clock=True)[-2:]
    assert cloud < 1 <= thing
