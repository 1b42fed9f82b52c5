"""Rules are drawn as lists of words, beside a model of what they mean that shares no code with the driver."""

import operator
from functools import reduce

from hypothesis import given
from hypothesis import strategies as st

from driver.rules.parser import parse_file
from driver.rules.rule import Rule

SIGNS = {"=": operator.eq, "<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge}
NAMES = ["k.a", "k.or.1", "$not", "$b!"]
NUMBERS = st.sampled_from([-1, 0, 2, 2.5, 10])
WORLDS = st.lists(st.dictionaries(st.sampled_from(NAMES), NUMBERS), min_size=4, max_size=4)


def named(name):
    return [name] if name[0] == "$" else ["io", name]


def comparison(name, sign, other):
    def holds(world):
        right = world.get(other) if other in NAMES else other
        return name in world and right is not None and SIGNS[sign](world[name], right)

    return [*named(name), sign, *(named(other) if other in NAMES else [str(other)])], holds


def negation(term):
    return ["not", *term[0]], lambda world: not term[1](world)


def chain(first, rest):
    """From left to right, with no precedence."""
    words = ["(", *first[0], *(word for join, term in rest for word in (join, *term[0])), ")"]
    joins = {"and": operator.and_, "or": operator.or_}
    return words, lambda world: reduce(lambda so_far, r: joins[r[0]](so_far, r[1][1](world)), rest, first[1](world))


EVENTS = st.recursive(
    st.builds(comparison, st.sampled_from(NAMES), st.sampled_from(list(SIGNS)), NUMBERS | st.sampled_from(NAMES)),
    lambda terms: (
        terms.map(negation)
        | st.builds(chain, terms, st.lists(st.tuples(st.sampled_from(["and", "or"]), terms), min_size=1, max_size=3))
    ),
    max_leaves=8,
)
ACTIONS = ["io k.a k.b = 1", "k.a = flip", "$a + 2", "$a round 1", "wait = 2", "log = $a io k.a $time:h$"]
ACTIONS += ["uiset a.text = 3", "programtimer 7 = reset 5", "programtimer 7 = clear"]


def only_rule(text):
    [rule] = parse_file("a.txt", text)
    assert isinstance(rule, Rule), rule
    return rule


def meaning(rule):
    return rule.condition, rule.variables, [(type(action), action[1:]) for action in rule.actions]


@given(EVENTS, WORLDS)
def test_an_event_holds_when_the_model_says(event, worlds):
    words, holds = event
    condition = only_rule(" ".join(words) + " : LOG = 1").condition
    assert set(condition.topics()) == set(words) & set(NAMES)
    for world in worlds:
        assert bool(condition.level({name: str(value) for name, value in world.items()}.get, None)) == holds(world)


@given(EVENTS, st.lists(st.sampled_from(ACTIONS), min_size=1, max_size=3), st.randoms(use_true_random=True))
def test_case_spacing_and_comments_change_nothing(event, actions, chance):
    words = [*event[0], ":", *" , ".join(actions).split()]
    text, marks = "# a: {\n\n  ", {*SIGNS, *"():,"}
    for word, following in zip(words, [*words[1:], ","], strict=True):
        gaps = [" ", "\t", "  ", "\xa0"] + [""] * 4 * bool({word, following} & marks)
        gaps += ["\n", ' # "b\n\n\t'] * (word in ":,")
        text += "".join(chance.choice([letter, letter.upper()]) for letter in word) + chance.choice(gaps)
    assert meaning(only_rule(text + "# c")) == meaning(only_rule(" ".join(words)))


@given(st.text(st.sampled_from('"\\\n#:,{}$= n') | st.characters(codec="utf-8", exclude_characters="\ufffd")))
def test_any_quoted_text_is_one_value(text):
    quoted = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    rule = only_rule(f'k.a = "{quoted}" : k.b = "{quoted}", LOG = 1')
    assert (rule.condition.operand, rule.actions[0].value, len(rule.actions)) == (text, (text,), 2)
    assert not rule.variables
