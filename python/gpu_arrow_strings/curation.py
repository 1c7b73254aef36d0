"""FineWeb's recipe for curating web text, as expressions.

>>> import gpu_arrow_strings as gas
>>> from gpu_arrow_strings import curation
>>> gas.select({"text": ["Buy now\\nBuy now"]}, curation.fineweb(gas.col("text")))["rule"]
['gopher_repetition.dup_line_frac']

The answers are those of datatrove 0.10 when its tokenizer splits words at white space, and
sentences after `[.!?] `. By default datatrove asks spaCy, whose words and answers differ.

Each filter gives the name of the first rule that rejects a page, or null. Its arguments and their
defaults are datatrove's. All of this is plain code on the public functions: copy it and change it.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

import gpu_arrow_strings as gas

__all__ = [
    "WORD",
    "Cleaned",
    "c4",
    "fineweb",
    "fineweb_quality",
    "gopher_quality",
    "gopher_repetition",
    "redact",
    "signature",
]


def _characters(ranges: str) -> str:
    """From code points and ranges of them, in hexadecimal."""
    bounds = ([int(end, 16) for end in own.split("-")] for own in ranges.split())
    return "".join(chr(code) for own in bounds for code in range(own[0], own[-1] + 1))


def _escaped(text: str) -> str:
    """As a regex that matches this text, or as the inside of a class."""
    return "".join(f"\\x{{{ord(character):x}}}" for character in text)


# What Python's `str.isspace` and `str.splitlines` go by, and datatrove's two sets of punctuation.
_SPACES = _characters("9-D 1C-20 85 A0 1680 2000-200A 2028-2029 202F 205F 3000")
_SPACE = r"\s\x1c-\x1f"
_OTHER_LINE_ENDS = r"[\r\v\f\x1c-\x1e\x85\u2028\u2029]"
_PUNCTUATION = _characters("""
    0-8 B-1F 21-2F 3A-40 5B-60 7B-9F AB B4 BB 2013-2014 2019 201C-201E 2026 2236 2501 25BA
    3001-3002 3008-300D 3010-3011 FF01 FF05 FF08-FF09 FF0C FF0E FF11 FF1A-FF1B FF1F FF5E""")
_TERMINAL_PUNCTUATION = _characters("""
    21 2E 3F 589 61D-61F 6D4 700-702 7F9 837 839 83D-83E 964-965 104A-104B 1362 1367-1368 166E
    1735-1736 17D4-17D6 17D9-17DA 1803 1809 1944-1945 1AA8-1AAB 1B5A-1B5B 1B5E-1B5F 1B7D-1B7E
    1C3B-1C3C 1C7E-1C7F 203C-203D 2047-2049 2E2E 2E3C 2E53-2E54 3002 A4FF A60E-A60F A6F3 A6F7
    A876-A877 A8CE-A8CF A92F A9C8-A9C9 AA5D-AA5F AAF0-AAF1 ABEB FE52 FE56-FE57 FF01 FF0E FF1F FF61
    10A56-10A57 10F55-10F59 10F86-10F89 11047-11048 110BE-110C1 11141-11143 111C5-111C6 111CD
    111DE-111DF 11238-11239 1123B-1123C 112A9 1144B-1144C 115C2-115C3 115C9-115D7 11641-11642
    1173C-1173E 11944 11946 11A42-11A43 11A9B-11A9C 11C41-11C42 11EF7-11EF8 11F43-11F44
    16A6E-16A6F 16AF5 16B37-16B38 16B44 16E98 1BC9F 1DA88""")

WORD = f"[^{_SPACE}]+"
"""The default pattern of a word, which finds what Python's `str.split` does."""

Pattern = str | re.Pattern[str]


class _Rules:
    """The rules of one filter, in the order in which they are tried."""

    def __init__(self, filter_name: str) -> None:
        self.filter_name = filter_name
        self.branches: list[object] = []

    def reject(self, name: str, condition: gas.Expr) -> None:
        self.branches += [condition, f"{self.filter_name}.{name}"]

    def at_most(self, name: str, value: gas.Expr, limit: float | None) -> None:
        """As in datatrove, a limit of None or 0 turns the rule off."""
        if limit:
            self.reject(name, value > limit)

    def at_least(self, name: str, value: gas.Expr, limit: float | None) -> None:
        if limit:
            self.reject(name, value < limit)

    def first(self) -> gas.Expr:
        first: gas.Expr = gas.case_when(*self.branches) if self.branches else gas.lit(None, str)
        return first


def _share(masks: gas.Expr) -> gas.Expr:
    """The share of a list's items for which something is true."""
    return gas.list_sum(masks) / gas.list_length(masks)


def _stripped(text: gas.Expr) -> gas.Expr:
    return gas.trim(text, characters=_SPACES)


def _stripped_lines(text: gas.Expr) -> gas.Expr:
    """As by `str.splitlines` and `str.strip`, but that an empty page has one empty line."""
    unified = gas.regexp_replace(gas.replace(text, "\r\n", "\n"), _OTHER_LINE_ENDS, "\n")
    return _stripped(gas.split(gas.strip_suffix(unified, "\n"), "\n"))


def _ends_with_any(text: gas.Expr, endings: list[str]) -> gas.Expr:
    lengths = sorted(set(map(len, endings))) or [1]
    tails = (gas.substring(text, -length, length) for length in lengths)
    return reduce(operator.or_, (gas.is_in(tail, endings) for tail in tails))


def _unless(rule: gas.Expr, text: gas.Expr) -> gas.Expr:
    """Null for the pages that are rejected, which spares the later steps."""
    return gas.case_when(gas.is_null(rule), text)


def gopher_repetition(
    text: gas.Expr,
    *,
    dup_line_frac: float | None = 0.3,
    dup_para_frac: float | None = 0.3,
    dup_line_char_frac: float | None = 0.2,
    dup_para_char_frac: float | None = 0.2,
    top_n_grams: Iterable[tuple[int, float]] = ((2, 0.2), (3, 0.18), (4, 0.16)),
    dup_n_grams: Iterable[tuple[int, float]] = (
        *((5, 0.15), (6, 0.14), (7, 0.13)),
        *((8, 0.12), (9, 0.11), (10, 0.10)),
    ),
    word: Pattern = WORD,
) -> gas.Expr:
    """Rejects pages that repeat their paragraphs, lines or n-grams (Rae and others, 2021)."""
    rules, characters = _Rules("gopher_repetition"), gas.char_length(text)
    rules.reject("empty", characters == 0)
    for kind, pieces, most_pieces, most_characters in [
        ("para", gas.regexp_split(_stripped(text), r"\n{2,}"), dup_para_frac, dup_para_char_frac),
        ("line", gas.regexp_split(text, r"\n+"), dup_line_frac, dup_line_char_frac),
    ]:
        repeats = gas.list_duplicates(pieces)
        count, chars = gas.field(repeats, "count"), gas.field(repeats, "chars")
        rules.at_most(f"dup_{kind}_frac", count / gas.list_length(pieces), most_pieces)
        rules.at_most(f"dup_{kind}_char_frac", chars / characters, most_characters)

    words = gas.regexp_extract_all(text, word)
    for n, limit in top_n_grams:
        top = gas.list_mode(words, n, " ")
        covered = gas.char_length(gas.field(top, "value")) * gas.field(top, "count")
        rules.reject(f"top_{n}_gram", covered / characters > limit)
    for n, limit in dup_n_grams:
        repeated = gas.field(gas.list_duplicates(words, n), "chars")
        rules.reject(f"duplicated_{n}_n_grams", repeated / characters > limit)
    return rules.first()


def gopher_quality(
    text: gas.Expr,
    *,
    min_doc_words: int | None = 50,
    max_doc_words: int | None = 100_000,
    min_avg_word_length: float | None = 3,
    max_avg_word_length: float | None = 10,
    max_symbol_word_ratio: float | None = 0.1,
    max_bullet_lines_ratio: float | None = 0.9,
    max_ellipsis_lines_ratio: float | None = 0.3,
    max_non_alpha_words_ratio: float | None = 0.8,
    min_stop_words: int | None = 2,
    stop_words: Iterable[str] = ("the", "be", "to", "of", "and", "that", "have", "with"),
    word: Pattern = WORD,
) -> gas.Expr:
    """Rejects pages that do not read like prose (Rae and others, 2021).

    Despite its name, `max_non_alpha_words_ratio` is the least share of words that have a letter.
    """
    rules, words = _Rules("gopher_quality"), gas.regexp_extract_all(text, word)
    is_real = gas.regexp_is_match(words, f"[^{_escaped(_PUNCTUATION + _TERMINAL_PUNCTUATION)}]")
    all_words, real_words = gas.list_length(words), gas.list_sum(is_real)
    rules.at_least("gopher_short_doc", real_words, min_doc_words)
    rules.at_most("gopher_long_doc", real_words, max_doc_words)

    real_characters = gas.list_sum(gas.if_else(is_real, gas.char_length(words), 0))
    mean_length = gas.case_when(real_words > 0, real_characters / real_words)
    rules.at_least("gopher_below_avg_threshold", mean_length, min_avg_word_length)
    rules.at_most("gopher_above_avg_threshold", mean_length, max_avg_word_length)

    hashes, ellipses = gas.count(text, "#"), gas.count(text, "...") + gas.count(text, "…")
    rules.at_most("gopher_too_many_hashes", hashes / all_words, max_symbol_word_ratio)
    rules.at_most("gopher_too_many_ellipsis", ellipses / all_words, max_symbol_word_ratio)

    lines = _stripped_lines(text)
    is_bullet = gas.starts_with(lines, "•") | gas.starts_with(lines, "-")
    trails_off = gas.ends_with(lines, "...") | gas.ends_with(lines, "…")
    rules.at_most("gopher_too_many_bullets", _share(is_bullet), max_bullet_lines_ratio)
    rules.at_most("gopher_too_many_end_ellipsis", _share(trails_off), max_ellipsis_lines_ratio)

    with_letters = _share(gas.regexp_is_match(words, r"\p{L}"))
    rules.at_least("gopher_below_alpha_threshold", with_letters, max_non_alpha_words_ratio)
    found = gas.list_filter(words, gas.is_in(words, stop_words))
    distinct = gas.list_length(found) - gas.field(gas.list_duplicates(found), "count")
    rules.at_least("gopher_enough_stop_words", distinct, min_stop_words)
    return rules.first()


class Cleaned(NamedTuple):
    rule: gas.Expr
    text: gas.Expr
    """The lines that are kept, whatever the rule is."""


def c4(
    text: gas.Expr,
    *,
    remove_citations: bool = True,
    filter_no_terminal_punct: bool = True,
    min_num_sentences: int = 5,
    min_words_per_line: int = 3,
    max_word_length: int = 1000,
    filter_lorem_ipsum: bool = True,
    filter_javascript: bool = True,
    filter_curly_bracket: bool = True,
    filter_policy: bool = True,
    sentence_end: Pattern = "[.!?] ",
) -> Cleaned:
    """Drops the lines that are no prose, and rejects pages with too few left (Raffel and others,
    2020). A limit of -1 turns its rule off. As in C4, white space divides the words of a line."""
    rules, lines = _Rules("c4"), _stripped_lines(text)
    enough = f"^(?:{WORD}[{_SPACE}]+){{{max(min_words_per_line - 1, 0)}}}[^{_SPACE}]"
    stays = gas.regexp_is_match(lines, enough if min_words_per_line > 0 else "")
    if max_word_length != -1:
        stays &= ~gas.regexp_is_match(lines, f"[^{_SPACE}]{{{max_word_length + 1}}}")
    if remove_citations:
        lines = gas.regexp_replace(lines, r"\[(?:\d*|edit|citation needed)\]", "")
    if filter_no_terminal_punct:
        stays &= _ends_with_any(lines, list(".?!\"'")) & ~gas.ends_with(lines, "...")

    # The first line that has filler or code names the rule, and code does not count beside a notice
    # about JavaScript.
    lower = gas.to_lower(lines)
    is_filler = stays & gas.contains(lower, "lorem ipsum") & filter_lorem_ipsum
    if filter_javascript:
        stays &= ~gas.contains(lower, "javascript")
    is_code = stays & gas.contains(lines, "{") & filter_curly_bracket
    filler_is_first = gas.list_element(gas.list_filter(is_filler, is_filler | is_code), 0)
    rules.reject("lorem_ipsum", filler_is_first)
    rules.reject("curly_bracket", ~filler_is_first)

    if filter_policy:
        cookies = ["cookie policy", "uses cookies", "use of cookies", "use cookies"]
        stays &= ~gas.contains_any(lower, ["terms of use", "privacy policy", *cookies])
    kept = gas.list_filter(lines, stays)
    sentences = gas.list_sum(gas.regexp_count(kept, sentence_end)) + gas.list_length(kept)
    if min_words_per_line <= 0:
        sentences = gas.if_else(text == "", 0, sentences)
    rules.reject("too_few_sentences", sentences < min_num_sentences)
    return Cleaned(rules.first(), _stripped(gas.list_join(kept, "\n")))


def fineweb_quality(
    text: gas.Expr,
    *,
    line_punct_thr: float = 0.12,
    line_punct_exclude_zero: bool = False,
    stop_chars: Iterable[str] = _TERMINAL_PUNCTUATION,
    short_line_thr: float = 0.67,
    short_line_length: int = 30,
    char_duplicates_ratio: float = 0.01,
    new_line_ratio: float = 0.3,
    word: Pattern = WORD,
) -> gas.Expr:
    """Rejects pages that are mostly lists or menus (Penedo and others, 2024)."""
    rules, lines = _Rules("fineweb"), gas.split(text, "\n")
    line_ends = gas.list_length(lines) - 1
    lines = gas.list_filter(lines, gas.regexp_is_match(lines, f"[^{_SPACE}]"))
    rules.reject("empty", gas.list_length(lines) == 0)

    stopped = _share(_ends_with_any(lines, list(stop_chars)))
    too_few = stopped < line_punct_thr
    rules.reject(
        "line_punct_ratio", too_few & (stopped > 0) if line_punct_exclude_zero else too_few
    )
    short = _share(gas.char_length(lines) <= short_line_length)
    rules.reject("short_line_ratio", short > short_line_thr)

    repeated = gas.field(gas.list_duplicates(lines), "chars")
    characters = gas.char_length(text) - line_ends
    rules.reject("char_dup_ratio", repeated / characters > char_duplicates_ratio)
    rules.reject("list_ratio", line_ends / gas.regexp_count(text, word) > new_line_ratio)
    return rules.first()


_BYTE = "(?:25[0-5]|2[0-4][0-9]|[01]?[0-9][0-9]?)"
_IP = rf"(?:{_BYTE}\.){{3}}{_BYTE}"
_NAME_PART = "[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
_LABEL = "[A-Za-z0-9](?:[A-Za-z0-9-]*[A-Za-z0-9])?"
_HOST = rf"(?:{_LABEL}\.)+{_LABEL}|\[(?:{_BYTE}\.){{3}}(?:{_BYTE}|[A-Za-z0-9-]*[A-Za-z0-9]:)]"
_EMAIL = rf"\b{_NAME_PART}(?:\.{_NAME_PART})*@(?:{_HOST})"
# Python's `ipaddress` takes no leading zeros, and has these ranges from IANA.
_PLAIN_BYTE = "(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_NOT_PUBLIC = r"""(?x) ^(?:
    (?: 0 | 10 | 127 | 24[0-9] | 25[0-5] )\.
    | (?: 100\.(?:6[4-9]|[7-9][0-9]|1[01][0-9]|12[0-7]) | 172\.(?:1[6-9]|2[0-9]|3[01]) )\.
    | (?: 169\.254 | 192\.168 | 198\.1[89] | 192\.0\.2 | 198\.51\.100 | 203\.0\.113 )\.
    | 192\.0\.0\.(?: [0-8] | 1[1-9] | [2-9][0-9] | [0-9]{3} )$
)"""


def redact(
    text: gas.Expr,
    *,
    remove_emails: bool = True,
    remove_ips: bool = True,
    only_remove_public_ips: bool = True,
    email_replacement: str = "email@example.com",
    ip_replacement: str = "22.214.171.124",
) -> gas.Expr:
    """Replaces e-mail addresses, and then IPv4 addresses.

    Each kind has one replacement, which is the first of datatrove's. By default that takes several
    in turn, so that a page's text depends on the pages before it.
    """
    if remove_emails:
        # Compiled by `re`, so that `\b` is Python's. Its templates give only `\` a meaning.
        text = gas.regexp_replace(text, re.compile(_EMAIL), email_replacement.replace("\\", r"\\"))
    if not remove_ips:
        return text
    # No page can imitate this mark: it holds an address, which would get marks of its own.
    mark = "<0.0.0.0>"
    pieces = gas.split(gas.regexp_replace(text, _IP, f"{mark}${{0}}{mark}"), mark)
    goes = gas.regexp_is_match(pieces, rf"^(?:{_PLAIN_BYTE}\.){{3}}{_PLAIN_BYTE}$")
    if only_remove_public_ips:
        goes &= ~gas.regexp_is_match(pieces, _NOT_PUBLIC)
    return gas.list_join(gas.if_else(goes, ip_replacement, pieces), "")


def signature(
    text: gas.Expr,
    a: Iterable[int] | None = None,
    b: Iterable[int] | None = None,
    *,
    n_grams: int = 5,
    num_buckets: int = 14,
    hashes_per_bucket: int = 8,
    seed: int = 1,
    algorithm: str = "xxh64",
    word: Pattern = WORD,
) -> gas.Expr:
    """The MinHash signature of a page, with its bands end to end. It is null for a page of under
    `n_grams` words. Case, numbers, punctuation and accents do not count.

    `a` and `b` are the coefficients of `minhash`. Without them it draws datatrove's from `seed`.
    `algorithm` is "xxh64", or "sha1" as in FineWeb's own run.
    """
    number = r"\p{Nd}+(?:[.,\u060c\u066b\u2396-\u2398]\p{Nd}+)?"
    plain = gas.regexp_replace(gas.to_lower(text), number, "0")
    plain = gas.regexp_replace(plain, f"[{_SPACE}{_escaped(_PUNCTUATION)}]+", " ")
    words = gas.regexp_extract_all(_stripped(gas.strip_accents(plain)), word)
    length = num_buckets * hashes_per_bucket
    return gas.minhash(words, n_grams, " ", length, seed, a, b, algorithm)


def fineweb(
    text: gas.Expr,
    a: Iterable[int] | None = None,
    b: Iterable[int] | None = None,
    *,
    algorithm: str = "xxh64",
    word: Pattern = WORD,
    tokenizer: gas.Tokenizer | None = None,
) -> dict[str, gas.Expr]:
    """The whole recipe, as outputs for `select`.

    `rule` is the first that rejects the page. Where it is null, `text` is the page after C4's
    filter and the redaction, `hash` its XXH64, and `signature` its MinHash. A null page gives null
    in all four. With a `tokenizer`, `tokens` is the number of that text's tokens. The other
    arguments are those of `signature`.
    """
    rule = gas.fill_null(gopher_repetition(text, word=word), gopher_quality(text, word=word))
    cleaned = c4(text, filter_no_terminal_punct=False)
    rule = gas.fill_null(rule, cleaned.rule)
    rule = gas.fill_null(rule, fineweb_quality(_unless(rule, cleaned.text), word=word))
    kept = redact(_unless(rule, cleaned.text))
    outputs = {
        "rule": rule,
        "text": kept,
        "hash": gas.hash(kept),
        "signature": signature(kept, a, b, algorithm=algorithm, word=word),
    }
    return outputs if tokenizer is None else outputs | {"tokens": gas.token_count(kept, tokenizer)}
