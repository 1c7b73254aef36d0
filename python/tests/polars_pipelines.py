"""Seeded random tables and pipelines of Polars, for comparing it with and without the drop-in."""

import random
from collections.abc import Callable
from datetime import datetime
from typing import Any

import polars as pl

PIECES = [
    *"aabbcA  ,,-_.$1270\n\t",
    *[
        "ab",
        "é",
        "ß",
        "İ",
        "ΟΔΟΣ",
        "Σ",
        "ǆ",
        "Привет",
        "東京",
        "हिंदी",
        "🙂",
        "\u00a0",
        "\x1c",
        "\u0897",
    ],
]
NUMBERS = [
    *[
        "0",
        "7",
        "-5",
        "+3",
        "-0",
        "007",
        "128",
        "300",
        " 4",
        "4\n",
        "1.5",
        "1e3",
        ".5",
        "5.",
        "",
        "-",
    ],
    *["inf", "-Infinity", "NaN", "1_0", "0x1f", "٣", "4294967296", "9223372036854775807", "1e999"],
    *["-9223372036854775808", "9223372036854775808", "0" * 30 + "1", "0.1", "+-1", "1e", "+.5e-2"],
]
TIMES = {
    "%Y-%m-%d": ["2024-02-29", "1000-01-01", "2023-02-29", "2024-1-2", " 2024-01-02", "0000-01-01"],
    "%d/%m/%Y %H:%M": ["31/12/1969 23:59", "01/02/2003 04:05", "1/2/24 4:05", "01/02/2003 24:00"],
    "%FT%T%.f": ["2024-03-04T05:06:07.25", "9999-12-31T23:59:59", "2016-12-31T23:59:60"],
    "%d/%b/%Y:%T %z": ["04/Mar/2024:05:06:07 -0530", "04/May/1901:05:06:07 +14:00", "04/mar/2024"],
    "%Y%m%d": ["20240304", "19991231", "2024034"],
}
NEEDLES = ["a", "b", "ab", "aa", ",", " ", "", "é", "Σ", ".", "$", "\n", "東"]
REGEXES = [
    *[
        "a",
        "ab",
        "a*",
        "",
        r"\s+",
        r"\w+",
        r"\d",
        r"\b",
        "^",
        "$",
        "^a|b$",
        "(?i)ß|σ",
        "[^a]",
        ".?",
    ],
    *["(a)(b)?", r"(?<x>\w)(?<y>\W*)", r"(\p{L}+) ", "(?m)^(.)", "(?s)(.)$", "(a|ab)(c){0}", "()"],
    # Each of these means something else here, or is an error in one of the two.
    *[
        "a++a",
        "(a?+)a",
        "(?=a)",
        r"(a)\1",
        "a{",
        r"a\Z",
        r"\<a",
        "(?<x>a)|(?<x>b)",
        "(",
        "(?-u:\\B)",
    ],
]
TEMPLATES = ["", "-", "é", "$0", "[$1]", "${1}a", "$1a", "$x", "$$", "$", r"\1", "$9"]
WORDS = [
    ["a", "é"],
    ["ab", "abc", "b"],
    ["ab", "ba"],
    ["a", "a"],
    ["", "a"],
    ["a", None],
    ["7"],
    [],
]
INTEGER_DTYPES = [pl.Int64, pl.Int64, pl.Int32, pl.Int8, pl.UInt8, pl.UInt32, pl.UInt64]

Frame = Any
Pipeline = list[Callable[[Frame], Frame]]


def table(rng: random.Random) -> pl.DataFrame:
    rows = rng.choice([0, 1, 2, 7, 30, 30])

    def column(make: Callable[[], object], dtype: Any) -> pl.Series:
        nulls = rng.choice([0, 0.2, 0.2, 0.2, 1])
        return pl.Series(
            [None if rng.random() < nulls else make() for _ in range(rows)], dtype=dtype
        )

    def text() -> str:
        return "".join(rng.choices(pieces, k=rng.choice([0, 1, 3, 6, 20])))

    def some(values: list[Any]) -> Callable[[], object]:
        few = values[:2] if rng.random() < 0.5 else rng.sample(values, 3)
        return lambda: rng.choice(few)

    pieces = PIECES if rng.random() < 0.7 else PIECES[:20]
    columns = {
        "s": column(text, pl.String),
        "t": column(text, pl.String),
        "digits": column(some(NUMBERS), pl.String),
        "i": column(some([0, 3, -2, 100, 2**62, -(2**63)]), pl.Int64),
        "small": column(some([0, 3, 255]), pl.UInt8),
        "f": column(some([0.0, -0.0, 1.5, float("nan"), float("inf")]), pl.Float64),
        "flag": column(some([True, False, True]), pl.Boolean),
        "items": column(
            lambda: rng.choices([text(), text(), None], k=rng.randrange(4)), pl.List(pl.String)
        ),
        "category": column(text, pl.Categorical),
        "moment": column(
            some([datetime(2024, 2, 29, 1, 2, 3, 4500), datetime(1, 1, 1), datetime(1969, 12, 31)]),
            pl.Datetime("us"),
        ),
        "bytes": column(lambda: text().encode(), pl.Binary),
        **{
            f"time {form}": column(some([*own, "n/a", ""]), pl.String)
            for form, own in TIMES.items()
        },
    }
    whole, cut = pl.DataFrame(columns), rng.randrange(rows + 1)
    return rng.choice([whole, whole[cut:], pl.concat([whole[:cut], whole[cut:]], rechunk=False)])


class Expressions:
    """Makes expressions of each type over the columns that a frame has."""

    def __init__(self, rng: random.Random, schema: dict[str, Any], in_list: bool = False) -> None:
        self.rng, self.schema, self.in_list, self.depth = rng, schema, in_list, 0

    def one_of(self, leaf: Callable[[], Any], *makers: Callable[[], Any]) -> Any:
        if self.depth and self.rng.random() < 0.3 * self.depth:
            return leaf()
        self.depth += 1
        made = self.rng.choice(makers)()
        self.depth -= 1
        return made

    def column(self, dtypes: list[Any], otherwise: Callable[[], pl.Expr]) -> pl.Expr:
        names = [name for name, own in self.schema.items() if own in dtypes and " " not in name]
        return pl.col(self.rng.choice(names)) if names and not self.in_list else otherwise()

    def text_column(self) -> pl.Expr:
        if self.in_list:
            return pl.element()
        dtypes = [pl.Categorical] if self.rng.random() < 0.01 else [pl.String]
        return self.column(dtypes, lambda: pl.lit("a b"))

    def for_items(self) -> "Expressions":
        inner = Expressions(self.rng, self.schema, in_list=True)
        inner.depth = 1
        return inner

    def needle(self) -> str:
        return self.rng.choice(NEEDLES)

    def regex(self) -> str:
        return self.rng.choice(REGEXES if self.rng.random() < 0.3 else REGEXES[:21])

    def small(self) -> int:
        return self.rng.choice([0, 1, 1, 2, 3, 5, -1, -2, -5])

    def coin(self, chance: float = 0.5) -> bool:
        return self.rng.random() < chance

    def text(self) -> pl.Expr:
        pick, text, needle, small = self.rng.choice, self.text, self.needle, self.small
        strip = pick(["strip_chars", "strip_chars_start", "strip_chars_end"])
        return self.one_of(
            self.text_column,
            lambda: text().str.to_lowercase(),
            lambda: text().str.to_uppercase(),
            lambda: pick([text().str.to_titlecase, text().str.reverse])(),
            lambda: getattr(text().str, strip)(pick([None, None, needle()])),
            lambda: pick([text().str.strip_prefix, text().str.strip_suffix])(needle()),
            lambda: pick([text().str.pad_start, text().str.pad_end])(abs(small()), pick(" é0")),
            lambda: text().str.zfill(abs(small())),
            lambda: text().str.slice(small(), pick([None, abs(small())])),
            lambda: pick([text().str.head, text().str.tail])(small()),
            lambda: text().str.replace(
                needle(), pick(TEMPLATES), literal=True, n=pick([0, 1, 2, -1])
            ),
            lambda: text().str.replace(self.regex(), pick(TEMPLATES)),
            lambda: text().str.replace_all(self.regex(), pick(TEMPLATES), literal=self.coin(0.2)),
            lambda: text().str.replace_many(
                pick(WORDS), pick([["X"], ["X", "$0"]]), leftmost=self.coin()
            ),
            lambda: text().str.extract(self.regex(), pick([0, 1, 1, 2])),
            lambda: text().str.extract_groups(r"(?<x>\w)(b)?").struct.field(pick("x2")),
            lambda: text().str.splitn(needle(), 2).struct.field(pick(["field_0", "field_1"])),
            lambda: self.texts().list.get(small(), null_on_oob=self.coin(0.8)),
            lambda: pick([self.texts().list.first, self.texts().list.last])(),
            lambda: self.texts().list.join(needle(), ignore_nulls=self.coin(0.8)),
            lambda: text() + pick([text(), needle()]),
            lambda: pl.concat_str(
                text(),
                pick([self.integer, self.mask, text])(),
                separator=needle(),
                ignore_nulls=self.coin(0.2),
            ),
            lambda: pl.format(pick(["{}{}", "é{} {}!"]), text(), self.integer()),
            lambda: text().fill_null(pick([text(), needle()])),
            lambda: pl.coalesce(text(), text(), pl.lit(needle())),
            lambda: pl.when(self.mask()).then(text()).otherwise(pick([None, text(), pl.lit("x")])),
            lambda: pick([self.integer, self.mask, self.float])().cast(pl.String),
            lambda: self.time().dt.to_string(pick(["%F %T", "%d %b %y, %j", "%S.%3f é", "%A"])),
        )

    def texts(self) -> pl.Expr:
        text, texts = self.text, self.texts
        return self.one_of(
            lambda: self.column([pl.List(pl.String)], lambda: text().str.split(" ")),
            lambda: text().str.split(self.needle(), inclusive=self.coin(0.1)),
            lambda: text().str.split(self.regex(), literal=False),
            lambda: text().str.extract_all(self.regex()),
            lambda: texts().list.eval(self.for_items().text()),
            lambda: texts().list.filter(self.for_items().mask()),
            lambda: texts().list.drop_nulls(),
        )

    def digits(self) -> pl.Expr:
        is_there = self.schema.get("digits") == pl.String and not self.in_list
        return pl.col("digits") if is_there and self.coin(0.8) else self.text()

    def integer(self) -> pl.Expr:
        pick, text, integer = self.rng.choice, self.text, self.integer
        dtype, strict = pick(INTEGER_DTYPES), self.coin(0.2)
        return self.one_of(
            lambda: self.column(INTEGER_DTYPES, lambda: self.text_column().str.len_chars()),
            lambda: pick([text().str.len_chars, text().str.len_bytes])(),
            lambda: text().str.count_matches(self.regex(), literal=self.coin(0.3)),
            lambda: text().str.find(self.regex(), literal=self.coin(0.3)),
            lambda: self.digits().str.to_integer(dtype=dtype, strict=strict),
            lambda: self.digits().cast(dtype, strict=strict),
            lambda: self.texts().list.len(),
            lambda: (
                self.texts()
                .list.eval(pick([self.for_items().mask, self.for_items().integer])())
                .list.sum()
            ),
            lambda: integer().cast(pl.Int64),
            lambda: getattr(integer(), pick(["add", "sub", "mul", "mod"]))(
                pick([integer(), self.small()])
            ),
            lambda: integer().fill_null(pick([0, -1, 1000])),
            lambda: pl.when(self.mask()).then(integer()).otherwise(pick([None, 1, -1, integer()])),
        )

    def float(self) -> pl.Expr:
        return self.one_of(
            lambda: self.column([pl.Float64], lambda: self.integer() / 3),
            lambda: self.digits().cast(pl.Float64, strict=self.coin(0.2)),
            lambda: self.integer() / self.rng.choice([self.integer(), self.integer(), 49]),
        )

    def time(self) -> pl.Expr:
        form = self.rng.choice(list(TIMES))
        is_there = f"time {form}" in self.schema and not self.in_list
        text, strict = pl.col(f"time {form}") if is_there else self.text(), self.coin(0.2)
        zone, unit = (
            self.rng.choice([None, None, "UTC", "Asia/Tokyo"]),
            self.rng.choice([None, "us", "ns"]),
        )
        return self.one_of(
            lambda: self.column([pl.Datetime("us")], lambda: text.str.to_date(form, strict=False)),
            lambda: text.str.to_datetime(form, strict=strict, time_zone=zone, time_unit=unit),
            lambda: text.str.to_datetime(form, strict=strict),
            lambda: text.str.to_date(form, strict=strict),
        )

    def mask(self) -> pl.Expr:
        pick, text, mask = self.rng.choice, self.text, self.mask
        compare = pick(["eq", "ne", "lt", "le", "gt", "ge"])
        number, bound = pick([self.integer, self.float]), pick([0, 2, -1, 0.5, 2**40, 2.0**63])
        return self.one_of(
            lambda: self.column([pl.Boolean], lambda: self.text_column() != ""),
            lambda: text().str.contains(
                self.regex(), literal=self.coin(0.2), strict=self.coin(0.8)
            ),
            lambda: text().str.contains(pick([text(), self.needle()]), literal=True),
            lambda: pick([text().str.starts_with, text().str.ends_with])(
                pick([text(), self.needle()])
            ),
            lambda: text().str.contains_any(pick(WORDS), ascii_case_insensitive=self.coin(0.1)),
            lambda: text().is_in(pick(WORDS), nulls_equal=self.coin(0.1)),
            lambda: getattr(text(), compare)(pick([text(), self.needle()])),
            lambda: getattr(number(), compare)(pick([number(), bound])),
            lambda: number().is_between(bound, 5, closed=pick(["both", "left", "right", "none"])),
            lambda: pick([mask().and_, mask().or_, mask().xor, mask().eq])(mask()),
            lambda: pick([pl.any_horizontal, pl.all_horizontal])(mask(), mask()),
            lambda: ~mask(),
            lambda: getattr(pick([text, number, self.texts])(), pick(["is_null", "is_not_null"]))(),
            lambda: self.texts().list.contains(self.needle()),
            lambda: getattr(
                self.texts().list.eval(self.for_items().mask()).list, pick(["any", "all"])
            )(),
        )

    def struct(self) -> pl.Expr:
        text = self.text()
        return self.rng.choice(
            [
                text.str.extract_groups(self.rng.choice(REGEXES[14:21])),
                text.str.split_exact(self.needle(), self.rng.randrange(3)),
                text.str.splitn(self.needle(), 2).struct.rename_fields(["p", "q"]),
                pl.struct(text.alias("p"), self.integer().alias("q")),
            ]
        )

    def across_rows(self) -> pl.Expr:
        return self.rng.choice(
            [
                lambda: self.integer().max(),
                lambda: self.integer().min().over(self.text()),
                lambda: self.text().shift(1).str.to_uppercase(),
                lambda: self.text().filter(self.mask()).first(),
                lambda: pl.len(),
                lambda: pl.lit(self.rng.choice([1, "a", None, 0.5])),
            ]
        )()

    def any(self) -> pl.Expr:
        kinds = [self.text, self.text, self.text, self.texts, self.integer, self.float, self.mask]
        return self.rng.choice([*kinds, self.time, self.struct, self.across_rows])()


def step(rng: random.Random, schema: dict[str, Any]) -> Callable[[Frame], Frame]:
    made, names = Expressions(rng, schema), list(schema)
    outputs = {rng.choice(["s", "u", "v", "w"]): made.any() for _ in range(rng.randint(1, 3))}
    masks, kept = (
        [made.mask() for _ in range(rng.randint(1, 2))],
        rng.sample(names, min(2, len(names))),
    )
    structs = [name for name in names if schema[name] == pl.Struct]
    unnamed, struct, count = made.any(), made.struct(), rng.randrange(5)
    each = pl.col(pl.String).str.replace_all(made.regex(), "_")
    if structs and rng.random() < 0.5:
        return lambda frame: frame.unnest(structs[0])
    return rng.choice(
        [
            *[lambda frame: frame.with_columns(**outputs)] * 5,
            *[lambda frame: frame.filter(*masks)] * 4,
            lambda frame: frame.select(*(set_ for set_ in kept if set_ not in outputs), **outputs),
            lambda frame: frame.select(**outputs),
            lambda frame: frame.with_columns(unnamed),
            lambda frame: frame.with_columns(struct.struct.unnest()),
            lambda frame: frame.with_columns(each.name.suffix("_") if count else each),
            lambda frame: frame.select(kept if count else pl.len()),
            lambda frame: frame.slice(count // 3, count) if count else frame.reverse(),
            lambda frame: frame.drop(kept[:1]) if len(names) > 1 else frame,
        ]
    )


def pipeline(rng: random.Random, source: pl.DataFrame) -> Pipeline:
    """Its last step may be one that Polars refuses."""
    steps, frame = [], source.lazy()
    for _ in range(rng.randint(1, 4)):
        try:
            steps.append(step(rng, dict(frame.collect_schema())))
            frame = steps[-1](frame)
        except pl.exceptions.PolarsError:
            break
    return steps
