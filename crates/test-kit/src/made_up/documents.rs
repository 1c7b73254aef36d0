//! Seeded documents of 2 to 200 KB.

use arrow::array::StringArray;
use fastrand::Rng;
use rayon::prelude::*;

use super::text::{append, pick, word};

const SIZES: (f64, f64) = (2e3, 200e3);
/// The mean of sizes that are even in their logarithm.
const MEAN_BYTES: usize = 43_000;

/// About `bytes` of web pages, with a line for each element.
pub fn html(bytes: usize) -> StringArray {
    let head = "<html><head><title>A page</title></head>\n<body>";
    documents(bytes, [head, "</body></html>"], |rng, text| {
        match rng.u8(..20) {
            0 => {
                text.push_str("<script type=\"text/javascript\">\n");
                for _ in 0..rng.u16(1..200) {
                    append(text, format_args!("var {} = \"{}\";\n", word(rng), word(rng)));
                }
                text.push_str("</script>");
            }
            1..6 => append(text, format_args!("<a name=\"{0}\" href=\"/{0}\">text</a>", word(rng))),
            _ => {
                text.push_str("<p class=\"note\">");
                sentence(rng, text);
                text.push_str("</p>");
            }
        }
        text.push('\n');
    })
}

/// About `bytes` of JSON, each document on one line.
pub fn json(bytes: usize) -> StringArray {
    documents(bytes, ["[", "{}]"], |rng, text| {
        let (id, name) = (rng.u32(..), word(rng));
        append(text, format_args!(r#"{{"id": {id}, "name": "{name}", "text": ""#));
        sentence(rng, text);
        text.push_str("\"}, ");
    })
}

/// About `bytes` of base64, with no line breaks.
pub fn base64(bytes: usize) -> StringArray {
    documents(bytes, ["", "=="], |rng, text| text.push(rng.alphanumeric()))
}

fn sentence(rng: &mut Rng, text: &mut String) {
    for _ in 0..rng.u8(1..30) {
        let rare = pick(rng, &["déjà", "Москва", "東京", "kernel"]);
        text.extend([if rng.u8(..40) == 0 { rare } else { word(rng) }, " "]);
    }
}

fn documents(
    bytes: usize,
    [head, tail]: [&str; 2],
    append_part: impl Fn(&mut Rng, &mut String) + Sync,
) -> StringArray {
    let document = |seed| {
        let (mut rng, mut text) = (Rng::with_seed(seed as u64), head.to_owned());
        let size = SIZES.0 * (SIZES.1 / SIZES.0).powf(rng.f64());
        while text.len() < size as usize {
            append_part(&mut rng, &mut text);
        }
        text + tail
    };
    let rows: Vec<String> = (0..bytes.div_ceil(MEAN_BYTES)).into_par_iter().map(document).collect();
    StringArray::from(rows)
}
