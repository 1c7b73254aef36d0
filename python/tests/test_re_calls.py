"""Where a compiled `re.Pattern` is taken, and where it is refused."""

import pickle
import re
import warnings
from collections.abc import Callable
from typing import Any

import pytest

import gpu_arrow_strings as gas

ROWS = ["ab\n", "AB", "a\nb", "é²", "a b", None]
WORD = re.compile(r"(\w)(?P<rest>\w*)$")


def through_pickle(value: Any) -> Any:
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("pattern", [WORD, gas.Regex(WORD), through_pickle(gas.Regex(WORD))])
def test_on_columns_and_expressions(pattern: Any) -> None:
    template = r"\g<rest>$1\1"
    expected = [row and WORD.sub(template, row) for row in ROWS]
    assert gas.regexp_replace(ROWS, pattern, template) == expected
    assert gas.regexp_replace(gas.upload(ROWS), pattern, template).download() == expected
    swapped = through_pickle(gas.regexp_replace(gas.col("text"), pattern, template))
    assert gas.select({"text": ROWS}, text=swapped) == {"text": expected}
    assert gas.regexp_extract(["é²"], pattern, "rest", flags="", ascii=False) == ["²"]


@pytest.mark.parametrize("options", [{}, {"flags": "imsxR", "ascii": True}])
def test_the_options_of_a_set_apply_only_to_its_text(options: dict[str, Any]) -> None:
    own = [re.compile(text) for text in ("x|ab", "^b", "a.b", "a b", r"\w\w\b", "a$", "b$")]
    expected = [[at for at, pattern in enumerate(own) if pattern.search(row)] for row in ROWS[:-1]]
    expected[1].append(len(own))
    expected[0] += [len(own)] * bool(options)
    patterns = [*own, "AB"]
    assert gas.regexp_which_match(ROWS, patterns, **options) == [*expected, None]
    compiled = through_pickle(gas.RegexSet(patterns, **options))
    assert gas.regexp_which_match(ROWS, compiled) == [*expected, None]


def test_what_is_printed_shows_the_callers_pattern() -> None:
    pattern, text = re.compile(r'"é\w+\b', re.IGNORECASE), gas.col("text")
    one, many = gas.regexp_count(text, pattern), gas.regexp_first_match(text, [pattern, "b"])
    with pytest.raises(TypeError) as raised:
        gas.select({"text": [1]}, n=one)
    steps = gas.explain(n=one), gas.explain(n=many)
    for printed in (repr(gas.Regex(pattern)), repr(one), *steps, str(raised.value)):
        assert repr(pattern) in printed
        assert "PYTHON" not in printed
        assert len(printed) < 200


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("ERROR", "contains"),
        ("^GET", "starts_with"),
        (r"[a-z]+\d", "dfa"),
        (r"(?i)\bk\w*\B", "dfa"),
    ],
)
def test_a_plain_pattern_takes_a_fast_path(text: str, path: str) -> None:
    assert gas.Regex(re.compile(text)).path() == path


@pytest.mark.cpu
def test_a_long_list_of_whole_words_is_within_the_limits() -> None:
    pattern = re.compile("|".join(rf"\b{number}x\b" for number in range(2000)))
    assert gas.regexp_count(["7x 1999x 2000x 7x²"], pattern) == [2]


def test_what_compiling_warned_of_is_not_warned_of_again() -> None:
    with pytest.warns(FutureWarning):
        pattern = re.compile("[a&&b]")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert gas.regexp_count(["a&c"], pattern) == [2]


class Foreign:
    """Stands for a pattern of the `regex` module."""

    __module__ = "_regex"
    fullmatch = None


def count(text: Any, flags: int = 0) -> Any:
    return gas.regexp_count(ROWS, re.compile(text, flags))


MISTAKES: list[tuple[type[Exception], str, Callable[[], Any]]] = [
    (gas.OptionError, "'flags' cannot go", lambda: gas.regexp_count(ROWS, WORD, flags="i")),
    (gas.OptionError, "'ascii' cannot go", lambda: gas.Regex(WORD, ascii=True)),
    (gas.OptionError, "'flags' cannot go", lambda: gas.RegexSet([WORD], "i")),
    (gas.OptionError, "'flags' cannot go", lambda: gas.regexp_first_match(ROWS, [WORD], "i")),
    (gas.OptionError, "list of regexes", lambda: gas.regexp_first_match(ROWS, WORD)),
    (gas.OptionError, "bytes pattern", lambda: count(b"a")),
    (gas.OptionError, "re.LOCALE", lambda: count(b"a", re.LOCALE)),
    (gas.OptionError, "use regexp_is_match", lambda: gas.contains(ROWS, WORD)),
    (gas.OptionError, "use regexp_replace", lambda: gas.replace(ROWS, WORD, "")),
    (gas.OptionError, "use regexp_split", lambda: gas.split(ROWS, WORD)),
    (gas.OptionError, "use regexp_first_match", lambda: gas.contains_any(ROWS, [WORD])),
    (gas.OptionError, "takes no regex", lambda: gas.StringSet([WORD])),
    (gas.OptionError, "`regex` module", lambda: gas.regexp_count(ROWS, Foreign())),
    (gas.OptionError, "`regex` module", lambda: gas.regexp_which_match(ROWS, [Foreign()])),
    (gas.OptionError, "`regex` module", lambda: gas.Regex(Foreign())),
    (gas.OptionError, "callable", lambda: gas.regexp_replace(ROWS, WORD, str.upper)),
    (gas.OptionError, "surrogate", lambda: gas.regexp_replace(ROWS, WORD, "\ud8001\ud800")),
    (ValueError, r"write \(\?:", lambda: gas.regexp_split(ROWS, WORD)),
    (ValueError, "conditional group", lambda: count("(a)?(?(1)b|c)")),
    (ValueError, "re.IGNORECASE and re.ASCII", lambda: count(r"(?ai)(k)\1")),
    (ValueError, "look-behind of over", lambda: count("(?<=a{1001})")),
    (ValueError, "size limit", lambda: count("(a{1000}){1000}")),
]


@pytest.mark.parametrize(("kind", "cause", "mistake"), MISTAKES)
def test_a_refusal_names_its_cause(kind: type[Exception], cause: str, mistake: Any) -> None:
    with pytest.raises(kind, match=cause):
        mistake()


def test_a_first_class_that_search_and_match_disagree_on_is_refused() -> None:
    pattern = re.compile(r"(?a:\W)")
    if pattern.search("é"):
        assert gas.regexp_is_match(["é"], pattern) == [True]
    else:
        with pytest.raises(ValueError, match="disagree"):
            gas.regexp_is_match(["é"], pattern)
    assert gas.regexp_count(["éa"], re.compile(r"(?a:\w)")) == [1]
