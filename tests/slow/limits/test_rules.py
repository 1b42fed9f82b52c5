"""Rules that wait, count and multiply without end."""

import pytest

from tests.support.capped import MB, passes, replies
from tests.support.installation import write
from tests.support.running import PATIENCE
from tests.support.time import until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


async def begin(driver, **files):
    for name, text in files.items():
        write(driver.home / f"rules/{name}.txt", text)
    return await driver.begin("rules = rules/*.txt\ntimeline.exclude = $*")


@passes("Rules: A file", "Rules: Brackets and `NOT`", "Rules: Arithmetic")
async def test_faulty_blocks_brackets_and_digits(capped):
    files = {f"faults{count}": "$a = 1 : { (\n" * count + f"INIT : $read{count} = 1\n" for count in (20, 21, 20_000)}
    for depth in 32, 33, 20_000:
        files[f"brackets{depth}"] = "($go AND " * depth + "$go" + ")" * depth + f" : $brackets{depth} = 1\n"
        files[f"nots{depth}"] = "NOT " * depth + f"$go = 1 : $nots{depth} = 1\n"
    sums = f"$go : $third = 1, $third / 3, $large = 1{'0' * 38}, $large * 10, $large * 10\n"
    sums += f"$go : $small = 0.{'0' * 38}1, $small / 10, $least = $small, $small / 10\n"
    sums += "$go : $square = 9, " + "$square * $square, " * 1_000 + "$done = 1\n"
    client = await begin(capped, sums=sums, **files)
    await client.write("$go", "1")
    await client.wait_for("$done", "1")
    values = await client.select("$*")
    assert {name for name in values if name.startswith(("$read", "$brackets", "$nots"))} == {
        *("$read20", "$brackets32", "$nots32")
    }
    assert (values["$third"], values["$large"]) == ("0." + "3" * 28, "1" + "0" * 39)
    assert (values["$least"], values["$small"]) == (f"0.{'0' * 39}1", "0")
    assert len(values["$square"]) <= 40
    for line in 1, 3:
        await capped.logged(f"rules/sums.txt:{line}: the result is out of range")
    assert len(capped.lines("after 20 faulty blocks, the rest of the file is not read")) == 2
    assert len(capped.lines("expected at most 32 levels of brackets and NOT")) == 4, capped.log
    await capped.is_well(grown_mb=40)


@passes("Rules: Runs in a `WAIT`", "Rules: Timers")
async def test_waits_and_timers(warped):
    rules = """$go : $on + 1, WAIT 3000, $off + 1
$timers : { for (let n = 0; n < 250; n++) programTimerSet(`t${triggerValue}.${n}`, 3000); }
$timers : { varSet("$tried", triggerValue); }
$seconds : PROGRAMTIMER long = RESET $seconds
function programTimerEvent(name) : { if (name.endsWith(".249")) varSet("$ended." + name, 1); }
"""
    client = await begin(warped, a=rules)
    assert await replies(client, (f"IO $go = {n}" for n in range(1_000))) == {"OK": 1_000}
    assert await client.get("driver.rules.errors") == "0"
    assert await replies(client, (f"IO $go = {n}" for n in range(30_000))) == {"OK": 30_000}
    await warped.logged("a.txt:1: a run was skipped: 1000 runs of this rule are in a WAIT")

    for batches, errors in (range(40), "1"), (range(40, 200), "2"):
        await replies(client, (f"IO $timers = {n}" for n in batches))
        await client.wait_for("$tried", str(batches[-1]))
        assert await client.get("driver.rules.errors") == errors
    await warped.logged("10000 timers are running already")
    await warped.skip(3_001)
    await client.wait_for("$ended.t39.249", "1")
    assert (await client.get("$on"), await client.get("$off"), await client.get("$ended.t40.249")) == (
        *("1000", "1000", None),
    )

    await client.write("$seconds", str(366 * 86_400))
    assert "a.txt:4" not in await client.get("driver.rules.error")
    await client.write("$seconds", str(366 * 86_400 + 1))
    await warped.logged("a.txt:4: expected seconds, from 0 to 31622400")
    await warped.is_well(grown_mb=80)


@passes("Rules: Runs that wait their turn")
async def test_runs_that_multiply(capped):
    plain = "$fair : $x + 1\n" * 250 + "$go : $x + 1\n" * 2_500 + "$x : $ran + 1\n" * 400
    client = await begin(capped, plain=plain, scripts="$js : $y + 1\n" * 250 + "$y : { }\n" * 200)
    await client.write("$go", "1")
    await capped.logged("a run was skipped: 100000 others were waiting")
    await client.wait_for("$ran", "100000")
    assert await replies(client, (f"IO $js = {n}" for n in range(6))) == {"OK": 6}
    await until(lambda: any("scripts.txt" in line for line in capped.lines("100000 others")), PATIENCE)
    await capped.is_well(grown_mb=250)


@passes("Rules: Runs that wait their turn")
async def test_runs_that_wait_with_large_values(capped):
    """As when a camera's pictures come over MQTT faster than a block deals with them."""
    rules = "$picture : { for (const end = Date.now() + 500; Date.now() < end; ); }\n"
    rules += "$text : $grown + 1\n" + '$go : $text + "x"\n' * 1_000 + '$text : { varSet("$seen", 1); }\n'
    client = await begin(capped, a=rules)
    await client.write("$text", "x" * (MB - 2_000))
    await client.write("$go", "1")
    await capped.logged("a.txt:1003: a run was skipped: the values of those that wait take 64 MB")
    await client.wait_for("$grown", "1001")
    for number in range(1_000):
        await client.write("$picture", f"{number:1000000}")
        if capped.lines("a.txt:1: "):
            break
    await capped.logged("a.txt:1: a run was skipped: the values of those that wait take 64 MB")
    await capped.is_well(grown_mb=350)


@passes("Rules: JavaScript memory")
async def test_the_memory_of_all_the_files(capped):
    fill = '$fill = {0} : {{ var kept = new Uint8Array(5e7); varSet("$filled", {0}); }}\n'
    client = await begin(capped, **{f"f{number}": fill.format(number) for number in range(14)})
    for number in range(14):
        await client.write("$fill", str(number))
    await client.wait_for("$filled", "13")
    [refusal] = capped.lines("the script needed more than")
    assert any(f"rules/f{number}.txt" in refusal for number in (9, 10, 11))
    await capped.is_well(grown_mb=40)
