//! The seeded text that only the benchmarks use.

use arrow::array::StringArray;
use test_kit::made_up::{append, generate, pick, word};

/// Web addresses, half of them with `www.`.
pub(super) fn urls(rows: usize) -> StringArray {
    generate(rows, |rng, text| {
        text.extend([pick(rng, &["http://", "https://"]), pick(rng, &["", "www."])]);
        text.extend([word(rng), ".example", pick(rng, &[".com", ".org", ".net"])]);
        for _ in 0..rng.u8(1..10) {
            text.extend(["/", word(rng)]);
        }
    })
}

/// Rows of 108 letters and digits, eight of which, anywhere, give way to a `-`.
pub(super) fn dashed(rows: usize) -> StringArray {
    generate(rows, |rng, text| {
        let mut dashes = 8;
        for left in (1..=108).rev() {
            let is_dash = rng.u8(..left) < dashes;
            dashes -= u8::from(is_dash);
            text.push(if is_dash { '-' } else { rng.alphanumeric() });
        }
    })
}

/// Two or three words, with up to two spaces at each end. One row in eight is empty.
pub(super) fn untidy(rows: usize) -> StringArray {
    generate(rows, |rng, text| {
        if rng.u8(..8) > 0 {
            let [before, after] = [(); 2].map(|()| pick(rng, &["", " ", "  "]));
            let words = Vec::from_iter((0..rng.u8(2..=3)).map(|_| word(rng)));
            text.extend([before, &words.join(" "), after]);
        }
    })
}

/// Integers of 1 to 18 digits, of either sign.
pub(super) fn integers(rows: usize) -> StringArray {
    generate(rows, |rng, text| {
        let limit = 10_i64.pow(rng.u32(1..=18));
        append(text, format_args!("{}", rng.i64(1 - limit..limit)));
    })
}

/// Numbers under a million, with one to six decimals.
pub(super) fn decimals(rows: usize) -> StringArray {
    generate(rows, |rng, text| {
        let decimals = rng.usize(1..=6);
        append(text, format_args!("{:.decimals$}", rng.f64() * 1e6));
    })
}

/// Times as `%Y-%m-%d %H:%M:%S %z`.
pub(super) fn times(rows: usize) -> StringArray {
    generate(rows, |rng, text| {
        let (year, month, day) = (rng.u16(2000..2030), rng.u8(1..=12), rng.u8(1..=28));
        let (hour, minute, second) = (rng.u8(..24), rng.u8(..60), rng.u8(..60));
        let zone = pick(rng, &["+0000", "-0500", "+0530"]);
        append(text, format_args!("{year}-{month:02}-{day:02} "));
        append(text, format_args!("{hour:02}:{minute:02}:{second:02} {zone}"));
    })
}

/// About `bytes` of rows drawn from `lines`, of which some must hold text.
pub(super) fn drawn_from(lines: &[String], bytes: usize) -> StringArray {
    let rows = bytes * lines.len() / lines.iter().map(String::len).sum::<usize>();
    generate(rows, |rng, text| text.push_str(&lines[rng.usize(..lines.len())]))
}

/// About `bytes` of a web server's combined log, for visitors with these user agents.
pub(super) fn access_log(agents: &[String], bytes: usize) -> StringArray {
    generate(bytes.div_ceil(225), |rng, text| {
        let ([a, b, c, d], day) = (rng.u32(..).to_le_bytes(), rng.u8(1..=28));
        let (month, hour, minute) = (pick(rng, &["Jan", "May", "Oct"]), rng.u8(..24), rng.u8(..60));
        append(text, format_args!("{a}.{b}.{c}.{d} - {} ", pick(rng, &["-", "-", "ada"])));
        append(text, format_args!("[{day:02}/{month}/2026:{hour:02}:{minute:02}:07 +0000] "));
        let (method, status) = (pick(rng, &["GET", "GET", "POST"]), pick(rng, &[200, 304, 404]));
        append(text, format_args!("\"{method} /{}/{}.html HTTP/1.1\" ", word(rng), word(rng)));
        append(
            text,
            format_args!("{status} {} \"https://example.com/{}\" ", rng.u16(..), word(rng)),
        );
        append(text, format_args!("\"{}\"", agents[rng.usize(..agents.len())].replace('"', "")));
    })
}

/// An alternation of words with four Chinese characters each, all different.
pub(super) fn chinese_keywords(count: usize) -> String {
    let letters =
        Vec::from_iter("的软件包系统文件配置".chars().chain('\u{5000}'..).take(4 * count));
    let words = letters.chunks(4).map(String::from_iter);
    Vec::from_iter(words).join("|")
}
