"""Every entry of the library's catalogue is a function here. No test names them one by one."""

import inspect
import keyword
import pickle
from typing import Any

import pytest
from tokenizer_files import small_tokenizer

import gpu_arrow_strings as gas
from gpu_arrow_strings._catalogue import ENTRIES, Option

every_function = pytest.mark.parametrize("name", ENTRIES)
# A value for each kind of option. The text is a format of times too.
SAMPLES = {
    **dict.fromkeys(["Integer", "Count", "Group"], 1),
    **dict.fromkeys(["Words", "Regexes", "Texts"], ("a",)),
    "Text": "%F",
    "Character": "a",
    "Boolean": True,
    "Regex": "(a)",
    "JsonPath": "$",
    "JsonPaths": ("$",),
    "Tokenizer": small_tokenizer(),
}


def sample(option: Option) -> Any:
    return option.choices[0] if option.choices else SAMPLES[option.kind]


def call(name: str, /, **options: Any) -> Any:
    """On expressions, which fit any type, and with a sample for each required option."""
    entry = ENTRIES[name]
    operands = [[True] if entry.is_reduction else gas.col("a")] * len(entry.operands)
    required = {key: sample(own) for key, own in entry.options.items() if own.is_required}
    return getattr(gas, name)(*operands, **required | options)


@every_function
def test_it_is_a_documented_function(name: str) -> None:
    entry, function = ENTRIES[name], getattr(gas, name)
    parameters = list(inspect.signature(function).parameters)
    assert (gas.__all__.count(name), keyword.iskeyword(name)) == (1, False)
    assert pickle.loads(pickle.dumps(function)) is function
    assert parameters[: len(entry.operands)] == entry.operands
    assert parameters[-len(entry.options) - 1 :] == [*entry.options, "engine"]
    assert function.__doc__.startswith(entry.help)
    for key, option in entry.options.items():
        assert f"{key}: {option.help}" in function.__doc__


@every_function
def test_its_signature_has_the_defaults_of_the_library(name: str) -> None:
    plain = repr(call(name))
    assert repr(pickle.loads(pickle.dumps(call(name)))) == plain
    for key in ENTRIES[name].options:
        default = inspect.signature(getattr(gas, name)).parameters[key].default
        if default is inspect.Parameter.empty:
            with pytest.raises(gas.OptionError, match=f"{key}. is missing"):
                call(name, **{key: None})
        else:
            assert repr(call(name, **{key: default})) == plain


@every_function
def test_a_wrong_option_is_named(name: str) -> None:
    for key in ENTRIES[name].options:
        with pytest.raises(gas.OptionError, match=key):
            call(name, **{key: object()})
    with pytest.raises(gas.OptionError, match="no_such_option"):
        call(name, no_such_option=1)
