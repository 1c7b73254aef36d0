//! Three whole jobs, each one `Select`: its input goes to the device once, and only its answer
//! comes back. `benches/whole-jobs/jobs.py` has them in Polars, and writes the folder.
//!
//!     cargo run --release --example whole_jobs -- DIR

use std::io;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use examples::timed_jobs::TimedJobs;
use gpu_arrow_strings::expr::{Expr, Select, col};
use gpu_arrow_strings::list::{list_filter, list_join};
use gpu_arrow_strings::ops::{div, fill_null, gt, gt_eq, lt_eq};
use gpu_arrow_strings::text::{
    concat, field, parse_int, parse_timestamp, regexp_extract_groups, split_part, substring, trim,
};
use gpu_arrow_strings::{
    Regex, char_length, count, regexp_count, regexp_is_match, regexp_replace, split, to_lower,
    to_upper,
};

/// Cheap functions on short rows: a key, an initial and a flag from two untidy columns.
fn clean() -> Result<Select> {
    // A function of an `Expr` does no work yet, and gives another `Expr`.
    let place = trim(&col("place"))?;
    let host = split_part(&trim(&col("email"))?, "@", 1)?;
    let key = concat((to_lower(&place)?, "|", fill_null(to_lower(&host)?, "none")?))?;

    // All three outputs use `place`, which is still trimmed only once.
    Ok(Select::new()
        .output("key", key)
        .output("initial", to_upper(&substring(&place, 0, Some(1))?)?)
        .output("long", gt(char_length(&place)?, 20)?))
}

/// An access log to typed columns, for the requests that failed.
fn logs() -> Result<Select> {
    let format = Regex::new(concat!(
        r"^(?<client>\S+) \S+ \S+ \[(?<time>[^\]]+)\] ",
        r#""(?<method>[A-Z]+) (?<target>\S+) HTTP/[0-9.]+" "#,
        r#"(?<status>[0-9]{3}) (?<size>[0-9]+|-) "[^"]*" "(?<agent>[^"]*)"$"#,
    ))?;
    let robot = Regex::new("(?i)bot|crawler|spider")?;

    // One pass finds every group. A line of another shape gives nulls, which the filter drops.
    let groups = regexp_extract_groups(&col("line"), &format)?;
    let group = |name| field(&groups, name);
    let status = parse_int(&group("status")?)?;

    // The outputs are computed only for the rows that pass.
    Ok(Select::new()
        .filter(gt_eq(&status, 400)?)
        .output("client", group("client")?)
        .output("time", parse_timestamp(&group("time")?, "%d/%b/%Y:%H:%M:%S %z")?)
        .output("method", group("method")?)
        .output("path", split_part(&group("target")?, "?", 0)?)
        .output("status", status)
        .output("size", parse_int(&group("size")?)?)
        .output("robot", regexp_is_match(&group("agent")?, &robot)?))
}

/// Web text for training: rules for lines, then rules for pages, then redaction.
fn curate() -> Result<Select> {
    let word = Regex::new(r"\S+")?;
    let full_stop = Regex::new(r#"[.!?"]$"#)?;
    let boilerplate = Regex::new("(?i)javascript|lorem ipsum")?;
    let stop_word = Regex::new(r"(?i)\b(?:the|be|to|of|and|that|have|with)\b")?;
    let email = Regex::new(r"[A-Za-z0-9._%+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+")?;
    let ipv4 = Regex::new(r"\b(?:[0-9]{1,3}\.){3}[0-9]{1,3}\b")?;

    // A function of a list works on its items, so these masks have a value for each line.
    let lines = split(&col("text"), "\n")?;
    let is_sentence =
        regexp_is_match(&lines, &full_stop)? & gt_eq(regexp_count(&lines, &word)?, 5)?;
    let is_boilerplate = regexp_is_match(&lines, &boilerplate)?;
    let page = list_join(&list_filter(&lines, &(is_sentence & !is_boilerplate))?, "\n")?;

    // `div` gives floats, so a page with no words is no error. The first rule drops it.
    let words = regexp_count(&page, &word)?;
    let redacted = regexp_replace(&regexp_replace(&page, &email, "<email>")?, &ipv4, "<ip>")?;
    Ok(Select::new()
        .filter(between(&words, 50, 100_000)?)
        .filter(between(&div(char_length(&page)?, &words)?, 3, 10)?)
        .filter(lt_eq(div(count(&page, "#")?, &words)?, 0.1)?)
        .filter(gt_eq(regexp_count(&page, &stop_word)?, 2)?)
        .output("text", redacted)
        .output("words", words))
}

/// Expressions are plain values, so a helper of your own is a plain function.
fn between(value: &Expr, low: i32, high: i32) -> Result<Expr> {
    Ok(gt_eq(value, low)? & lt_eq(value, high)?)
}

fn main() -> ExitCode {
    examples::exit_code(|| {
        let jobs = [("clean", clean()?), ("logs", logs()?), ("curate", curate()?)];
        // What it times is `select.run(&batches)`.
        TimedJobs::parse().run(&jobs, io::stdout().lock())
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow::array::{ArrayRef, RecordBatch, StringArray};
    use arrow::util::display::{ArrayFormatter, FormatOptions};

    use super::*;

    /// The answer's rows, with `;` between the values and times in microseconds.
    fn answer(job: Result<Select>, columns: &[(&str, &[Option<&str>])]) -> Vec<String> {
        let array = |rows: &[_]| Arc::new(StringArray::from(rows.to_vec())) as ArrayRef;
        let input = RecordBatch::try_from_iter(columns.iter().map(|c| (c.0, array(c.1)))).unwrap();
        let output = job.unwrap().run(&input).unwrap();
        let options = FormatOptions::new().with_null("null");
        let print = |column: &ArrayRef, row| {
            let column = match column.data_type().is_temporal() {
                true => &arrow::compute::cast(column, &arrow::datatypes::DataType::Int64).unwrap(),
                false => column,
            };
            ArrayFormatter::try_new(column, &options).unwrap().value(row).to_string()
        };
        let row = |row| Vec::from_iter(output.columns().iter().map(|c| print(c, row))).join(";");
        (0..output.num_rows()).map(row).collect()
    }

    #[test]
    fn clean_makes_a_key_even_without_a_host() {
        let places = [Some(" évora "), Some("Santa Cruz de la Sierra"), Some("")];
        let emails = [Some("a@Example.ORG "), None, Some("b")];
        assert_eq!(
            answer(clean(), &[("place", &places), ("email", &emails)]),
            ["évora|example.org;É;false", "santa cruz de la sierra|none;S;true", "|none;;false"]
        );
    }

    #[test]
    fn logs_keeps_only_whole_lines_that_failed() {
        let failed = r#"h - - [01/Jan/1970:00:00:01 -0100] "PUT /a?b HTTP/1.1" 404 - "-" "A Bot""#;
        let lines = [Some(failed), Some(&failed.replace("404", "399")), Some(&failed[..60]), None];
        assert_eq!(answer(logs(), &[("line", &lines)]), ["h;3601000000;PUT;/a;404;null;true"]);
    }

    #[test]
    fn curate_drops_lines_and_pages_and_redacts_the_rest() {
        let kept = ["Write to a@example.org or the 10.0.0.1."; 9].join("\n");
        let page = format!("Home | About\n{kept}\nPlease enable JavaScript to go on.");
        let pages = [Some(page.as_str()), Some("Home"), Some(&kept[..199]), None];
        let redacted = ["Write to <email> or the <ip>."; 9].join("\n");
        assert_eq!(answer(curate(), &[("text", &pages)]), [format!("{redacted};54")]);
    }
}
