"""The recipe gives datatrove's answers."""

import hashlib
import importlib
import ipaddress
import random
import re
import unicodedata
from typing import Any

import numpy
import pytest
import web_pages

import gpu_arrow_strings as gas
from gpu_arrow_strings import curation

TEXT = gas.col("text")
# The simulated driver is slow.
ROUNDS = 1 if gas.default_engine().backend == "gpu" else 8
BITS = [
    *["the", "of", "word", "Other", "x", "#", "...", "…", "-", "•", "{", "[1]", "[edit]", "[]"],
    *["lorem ipsum", "JavaScript", "Terms of Use", ". ", "!", '"', "。", "12.5", "٣٫٥", "É", "ΟΣ"],
    *[
        " ",
        " ",
        " ",
        " ",
        "\n",
        "\n",
        "\n\n",
        "\r\n",
        "\r",
        "\x1c",
        "\x1f",
        "\x85",
        "\xa0",
        "\u2028",
    ],
]


def scraps(seed: int, bits: list[str]) -> list[str]:
    rng = random.Random(seed)
    return ["".join(rng.choices(bits, k=rng.randrange(40))) for _ in range(60 * ROUNDS)]


def datatrove(module: str) -> Any:
    web_pages.benchmark()
    return importlib.import_module(f"datatrove.{module}")


def column(texts: list[str], value: gas.Expr) -> Any:
    return gas.select({"text": texts}, value=value)["value"]


def verdicts(name: str, texts: list[str], **options: Any) -> list[tuple[str | None, str]]:
    """The rule without its filter's name, and the text that is left."""
    own = web_pages.benchmark()
    step = getattr(own.filters, name)(language=own.PlainTokenizer(), **options)
    pages = [own.Document(text, "") for text in texts]
    results = [step.filter(page) for page in pages]
    return [
        (None if r is True else r[1], page.text) for r, page in zip(results, pages, strict=True)
    ]


def check_rules(name: str, ours: gas.Expr, texts: list[str], **options: Any) -> None:
    expected = [rule for rule, _ in verdicts(name, texts, **options)]
    assert [rule and rule.split(".")[1] for rule in column(texts, ours)] == expected
    assert len(set(expected)) > 1


def test_the_whole_recipe() -> None:
    texts = web_pages.pages(1, ROUNDS)
    expected = web_pages.answers(texts)
    assert gas.select({"text": texts}, **curation.fineweb(TEXT)) == expected
    assert None in expected["rule"] and len(set(expected["rule"])) > (20 if ROUNDS == 1 else 28)


def test_a_null_page_gives_nulls() -> None:
    answer = gas.select({"text": [None, ""]}, **curation.fineweb(TEXT))
    nulls = {name: [None, None] for name in ["text", "hash", "signature"]}
    assert answer == {"rule": [None, "gopher_repetition.empty"], **nulls}


def test_the_punctuation_is_datatroves() -> None:
    theirs = datatrove("utils.text")
    assert set(curation._PUNCTUATION) == set(theirs.PUNCTUATION)
    assert set(curation._TERMINAL_PUNCTUATION) == theirs.TERMINAL_PUNCTUATION
    assert list(curation._SPACES) == [c for c in map(chr, range(0x110000)) if c.isspace()]


@pytest.mark.parametrize(
    "options",
    [{}, {"dup_line_frac": None, "top_n_grams": [(1, 0.3)], "dup_n_grams": [(2, 0.0)]}],
)
def test_gopher_repetition(options: dict[str, Any]) -> None:
    ours = curation.gopher_repetition(TEXT, **options)
    check_rules("GopherRepetitionFilter", ours, scraps(1, BITS[:3] + BITS[-14:]), **options)


@pytest.mark.parametrize(
    "options",
    [
        {"min_doc_words": 1, "max_doc_words": 8, "max_symbol_word_ratio": 0.4},
        {"min_doc_words": None, "max_symbol_word_ratio": None, "max_bullet_lines_ratio": 0.2},
        {"min_doc_words": 1, "max_symbol_word_ratio": 0, "stop_words": ["x"], "min_stop_words": 1},
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_gopher_quality(options: dict[str, Any]) -> None:
    # On a page with no word datatrove divides by zero.
    texts = [text for text in scraps(2, BITS) if text.split()]
    check_rules("GopherQualityFilter", curation.gopher_quality(TEXT, **options), texts, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"min_num_sentences": 1, "min_words_per_line": 1},
        {"filter_no_terminal_punct": False, "min_num_sentences": 1, "max_word_length": 12},
        {"filter_no_terminal_punct": False, "min_words_per_line": -1, "min_num_sentences": 1},
        dict.fromkeys(["remove_citations", "filter_no_terminal_punct", "filter_lorem_ipsum"], False)
        | {"filter_javascript": False, "filter_policy": False, "min_words_per_line": 2}
        | {"min_num_sentences": -1, "max_word_length": -1},
    ],
)
def test_c4(options: dict[str, Any]) -> None:
    texts, ours = ["", "\n", *scraps(3, BITS)], curation.c4(TEXT, **options)
    check_rules("C4QualityFilter", ours.rule, texts, **options)
    pairs = zip(
        column(texts, ours.text), verdicts("C4QualityFilter", texts, **options), strict=True
    )
    assert all(text == theirs for text, (rule, theirs) in pairs if rule is None)


@pytest.mark.parametrize(
    "options",
    [
        {"short_line_length": 4, "new_line_ratio": 0.8},
        {"stop_chars": ("...", "x", "]"), "line_punct_thr": 0.5, "line_punct_exclude_zero": True},
    ],
)
def test_fineweb_quality(options: dict[str, Any]) -> None:
    ours = curation.fineweb_quality(TEXT, **options)
    check_rules("FineWebQualityFilter", ours, scraps(4, BITS), **options)


@pytest.mark.parametrize("only_public", [True, False])
def test_redaction(only_public: bool) -> None:
    bits = [
        *"....@@ [<]>é_-",
        "a",
        "b.c",
        "0",
        "1",
        "8.8",
        "10.",
        "256",
        "01",
        "<0.0.0.0>",
        "9.9.9.",
    ]
    texts = scraps(5, bits)
    options = {"email_replacement": r"\1$0", "ip_replacement": r"$1\0"}
    options |= {"only_remove_public_ips": only_public}
    expected = list(map(datatrove("pipeline.formatters").PIIFormatter(**options).format, texts))
    assert column(texts, curation.redact(TEXT, **options)) == expected
    assert all(mark in "".join(expected) for mark in [r"\1$0", r"$1\0"])


def test_the_edges_of_every_range_that_is_not_public() -> None:
    ranges = """0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12
        192.0.0.0/24 192.0.2.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24
        240.0.0.0/4"""
    networks = list(map(ipaddress.ip_network, ranges.split()))
    edges = [int(own[side]) + step for own in networks for side in (0, -1) for step in (-1, 0, 1)]
    addresses = [ipaddress.ip_address(edge % 2**32) for edge in edges]
    addresses += [ipaddress.ip_address(f"192.0.0.{last}") for last in (8, 9, 10, 11, 100, 171)]
    # IANA's registry has these two exceptions, which older versions of Python do not know.
    is_public = [
        str(own) in ("192.0.0.9", "192.0.0.10") or not any(own in net for net in networks)
        for own in addresses
    ]
    redacted = column(list(map(str, addresses)), curation.redact(TEXT, ip_replacement="x"))
    assert [text == "x" for text in redacted] == is_public


def test_a_signature_with_other_settings() -> None:
    dedup, own = datatrove("pipeline.dedup.minhash"), web_pages.benchmark()
    sizes = {"n_grams": 2, "num_buckets": 3, "hashes_per_bucket": 2}
    config = dedup.MinhashConfig(**sizes, seed=7, hash_config=own.HashConfig(hash_fc="sha1"))
    theirs = dedup.MinhashDedupSignature("memory://unused", config, language=own.PlainTokenizer())
    texts = scraps(6, [*BITS, "\u0301", "\u037e", "≠"])
    shingles = map(theirs.get_shingles, texts)
    expected = [numpy.ravel(theirs.get_signature(s)).tolist() if s.size else None for s in shingles]
    assert column(texts, curation.signature(TEXT, **sizes, seed=7, algorithm="sha1")) == expected
    a, b = map(numpy.ravel, theirs.parameters)
    assert column(texts, curation.signature(TEXT, a, b, n_grams=2, algorithm="sha1")) == expected


def test_the_pattern_of_a_word_is_an_argument() -> None:
    page, rule = ["one,two,three four"], "gopher_quality.gopher_short_doc"
    for word, expected in [(curation.WORD, rule), (re.compile(r"\w+"), None)]:
        ours = curation.gopher_quality(TEXT, min_doc_words=3, min_stop_words=None, word=word)
        assert column(page, ours) == [expected]


def test_hashes_and_normal_forms_are_pythons() -> None:
    texts = scraps(7, [*"aeos<ǖﬁ가\u1100\u1161\u11a8\u0301\u0323\u0338\u0344\u0958\u212b"])
    for name in ["md5", "sha1", "sha256"]:
        assert gas.digest(texts, name) == [hashlib.new(name, t.encode()).hexdigest() for t in texts]
    for form in ("NFC", "NFD", "NFKC", "NFKD"):
        assert gas.normalize(texts, form) == [unicodedata.normalize(form, t) for t in texts]
    xxh64 = pytest.importorskip("xxhash").xxh64_intdigest
    assert gas.hash(texts, seed=2**64 - 1) == [xxh64(t.encode(), 2**64 - 1) for t in texts]


@pytest.mark.parametrize("wrong", [[-1], [2**64], [1.0], ["1"], [True], [], "1", 1, [[1]]])
def test_coefficients_are_whole_numbers_of_64_bits(wrong: Any) -> None:
    with pytest.raises(gas.OptionError, match=r"option .a."):
        gas.minhash(TEXT, a=wrong, b=[1])
