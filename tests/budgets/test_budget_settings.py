import pytest

from driver.config.profiles import read_profiles
from driver.config.properties import ConfigError
from providers.adapter import Usage, read_usage
from providers.models import PROVIDERS


def profile(tmp_path, *lines):
    return read_profiles(tmp_path / "p.ini", [], "\n".join(["p.provider = anthropic", *lines]).encode())["p"]


def test_caps_are_read_as_people_type_them(tmp_path):
    counts = {"500": 500, "0": 0, "20,000": 20_000, "1.000": 1000, "1 000 000": 10**6, "2_000": 2000, "500k": 500_000}
    for text, count in (counts | {"1.5M": 1_500_000, "1,5 m": 1_500_000, "Off": None, "": None}).items():
        assert profile(tmp_path, f"p.budget.tokens.day = {text}").tokens_day == count, text
    for text, cost in {"5": 5, "0.50": 0.5, "0,50": 0.5, "$1200": 1200, "2 USD": 2, ".002": 0.002}.items():
        assert profile(tmp_path, f"p.Budget.Cost.Month = {text}").cost_month == cost, text


@pytest.mark.parametrize(
    ("line", "words"),
    [
        *((f"p.budget.requests.day = {text}", "a whole number") for text in ("-1", "2.5", "1,500k", "many", "5 # a")),
        *((f"p.budget.cost.day = {text}", "an amount in USD") for text in ("€5", "5 EUR", "1,000", "nan", "-2")),
        *((f"p.prices = {text}", "input/output") for text in ("m", "m 1", "m 0,5/2", "2/10", "m -1/2", "m 1/2/3/4/5")),
        ("p.budget.request.day = 5", "did you mean p.budget.requests.day?"),
        ("p.budgte.cost.month = 5", "did you mean p.budget.cost.month?"),
        *((f"{key} = 5", "a cap is <profile>") for key in ("p.budget", "budget.cost.day", "p.tokens.daily")),
        ("q.budget.cost.day = 5", "q.provider is missing"),
    ],
)
def test_a_mistake_stops_the_start(tmp_path, line, words):
    with pytest.raises(ConfigError) as error:
        profile(tmp_path, line)
    assert words in str(error.value)


def test_other_unknown_keys_do_not(tmp_path):
    assert profile(tmp_path, "p.base_thinking_budget = 1024", "budget.provider = ollama", "budget.colour = red")


def test_prices(tmp_path):
    own = profile(tmp_path, "p.prices = Claude-Opus-* 1/2/0.5/4, llama3.2:3b 0/0; x/y = $0.5 / $2")
    assert own.price("claude-opus-5-6").of(1000, 100, 200, 300) == pytest.approx((500 + 100 + 1200 + 200) / 1e6)
    assert own.price("llama3.2:3b").of(9, 9) == 0
    assert own.price("X/y").of(10**6, 10**6, cache_read=1000) == pytest.approx(2.5)
    assert own.price("other") is None
    haiku = own.price("claude-haiku-5-5")
    assert [haiku.of(100_000, 1000), haiku.of(200_000, 1000)] == pytest.approx([0.0105, 0.1025])
    assert all(facts.models[model].price for facts in PROVIDERS.values() for model in facts.tiers.values())


def test_odd_usage_is_no_refund():
    counts = {"a": -5, "b": None, "more": {"c": 3}, "none": None}
    assert read_usage(counts, ["a"], ["b"], ["more.c"], ["none.c"]) == Usage(0, 0, 3, 0)
