"""A compiled `re.Pattern` gives the answers of `re`."""

import itertools
import random
import re
import sys

import pytest
from re_samples import HAS_ATOMIC_GROUPS, Generator, calls

import gpu_arrow_strings as gas

REFUSAL = "cannot keep its meaning here"
ROWS = ["", "a", "ab\n", "baac", "aab abb", "✉️user@b.co", "x²\x1c٣ e\u0301", "İıiI ſs Kk", "a&b{"]


def agrees(pattern: re.Pattern[str], rows: list[str]) -> None:
    for function, arguments, answer in calls(pattern):
        expected = list(map(answer, rows))
        assert function(rows, pattern, *arguments) == expected, (function, pattern, arguments)


@pytest.mark.hard_rows
def test_seeded_patterns() -> None:
    refused, count = 0, 120
    for seed in range(count):
        generator = Generator(seed)
        pattern, rows = generator.pattern(), generator.rows()
        for function, arguments, answer in generator.rng.sample(calls(pattern), 3):
            try:
                given = function(rows, pattern, *arguments)
            except ValueError as error:
                assert REFUSAL in str(error)
                refused += 1
            else:
                assert given == list(map(answer, rows)), (function, pattern, arguments)
    assert refused < count / 5


@pytest.mark.parametrize(
    "text",
    [
        r"\b[a-z]+@b\.co\b",
        r"\b",
        r"\B",
        r"(?a)\B",
        r"(?i)\bs|k\b|\Bi",
        r"b$",
        r"(?m)^|$",
        r"a*",
        r"a*?",
        r"(a|)*",
        r"[a&]b{",
        r"a{,1}",
        r"(?x) a \  a  # note",
        r"a*ab|a*",
        r"(?:a|aa)b|(?:a|aa)",
        r"(?P<é>a)|(b)",
    ],
)
def test_where_the_dialects_differ(text: str) -> None:
    agrees(re.compile(text), ROWS)


@pytest.mark.hard_rows
@pytest.mark.parametrize(
    "text",
    [r"(?i)(.)\1", r"(?ai)([ &])\w+\1?", r"(a).(?<=\1)", r"(b)(?<!\1\1)"]
    + [r"(?:a|ab){2}+", r"(?>a|ab)b", r"[ab]{1,2}+b"] * (sys.version_info >= (3, 11, 5)),
)
def test_back_references_and_atomic_groups(text: str) -> None:
    agrees(re.compile(text), [*ROWS, "aba"])


@pytest.mark.cpu
@pytest.mark.parametrize("text", [r"\w+", r"\d+", r"\s+", r"(?i)[^\W\da-z]+", r"(?i)[Ā-ӿ𐐀-𐐧]+"])
def test_a_class_has_the_characters_of_this_interpreter(text: str) -> None:
    codes = itertools.chain(range(0xD800), range(0xE000, 0x34000), range(0xE0000, 0xE0200))
    pattern, row = re.compile(text), "".join(map(chr, codes))
    assert gas.regexp_extract_all([row], pattern) == [pattern.findall(row)]


def test_no_letter_lies_past_the_planes_that_are_searched() -> None:
    later = "".join(map(chr, range(0x40000, 0x110000)))
    assert re.search(r"[\w\s]", later) is None
    assert later.lower() == later.upper() == later


@pytest.mark.parametrize("flags", [re.IGNORECASE, re.IGNORECASE | re.ASCII])
def test_case_is_folded_as_re_folds_it(flags: int) -> None:
    letters = list("iIİıkKKsSſßẞσςΣµμΜǅǆǄ\u0345ι\u1fbeΐ\u1fd3ﬅﬆ𐐀𐐨")
    patterns = [re.compile(form % own, flags) for own in letters for form in ("%s", "[^%s0]")]
    expected = [[at for at, own in enumerate(patterns) if own.search(row)] for row in letters]
    assert gas.regexp_which_match(letters, patterns) == expected


def test_seeded_templates() -> None:
    pieces = r"\1 \2 \g<1> \g<0> \g<last> \n \\ \0 \101 \& $ $1 ${1} { } 0 é g<1> \ \q \g<x> \3"
    pattern, rng, refused = re.compile("(a)|(?P<last>b)"), random.Random(0), 0
    for _ in range(150):
        template = "".join(rng.choices(pieces.split(), k=rng.randrange(4)))
        try:
            expected = pattern.sub(template, "a-b")
        except (re.error, IndexError):
            refused += 1
            with pytest.raises(ValueError, match="re refuses the replacement"):
                gas.regexp_replace(["a-b"], pattern, template)
        else:
            assert gas.regexp_replace(["a-b"], pattern, template) == [expected], template
    assert 10 < refused < 75


FAULTS = [
    # Each with a row, and the right groups, which some versions of `re` do not give.
    (r"(?!(a)b)(a)", "a", [None, "a"]),
    (r"(a{,2}){,2}?[a-c]b", "aab", ["a"]),
    (r"(a[ab]|a)+?b+", "ab", ["a"]),
    *[(r"(?:(a)|(a{2,})??){,2}+", "a", ["a", None])] * HAS_ATOMIC_GROUPS,
]


@pytest.mark.parametrize(("text", "row", "right"), FAULTS)
def test_a_group_that_re_gets_wrong_is_refused(text: str, row: str, right: list[str]) -> None:
    pattern = re.compile(text)
    match = pattern.search(row)
    assert match is not None
    if list(match.groups()) == right:
        assert gas.regexp_captures([row], pattern) == [right]
        return
    for read in (
        lambda: gas.regexp_captures([row], pattern),
        lambda: gas.regexp_extract([row], gas.Regex(pattern), 1),
        lambda: gas.regexp_replace([row], pattern, r"\1"),
        lambda: gas.regexp_first_captures([row], ["x", pattern]),
        lambda: gas.regexp_count([row], re.compile(rf"{text}\1")),
    ):
        with pytest.raises(ValueError, match=REFUSAL):
            read()


@pytest.mark.hard_rows
def test_common_shapes_beside_those_faults_are_taken() -> None:
    rows = ["111", "112", "foo", "1.2.3.4", "a\nb>"]
    for text in (r"(?!(foo|bar))(\w+)", r"(\d{1,3}\.){3}(\d)", r"(.|\n)*?>", r"(?:(\d)|\.)+"):
        agrees(re.compile(text), rows)
    assert gas.regexp_is_match(rows[:2], re.compile(r"^(?!(\d)\1{2})\d+")) == [False, True]
