//! Text, CSV, TSV and JSON Lines as people save them, and compressed files and pipes.

use std::os::fd::AsRawFd;
use std::process::{Command, Stdio};
use std::{env, thread};

use flate2::write::GzEncoder;

use super::*;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstandard(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

/// The upper case of the column `text` in a file of that name and content.
fn upper(name: &str, content: impl AsRef<[u8]>, flags: &[&str]) -> String {
    let folder = Folder::new();
    printed(&[&["to_upper", &folder.text(name, content), "--column", "text"], flags].concat())
}

#[track_caller]
fn assert_bad(name: &str, content: impl AsRef<[u8]>, cause: &str) {
    let folder = Folder::new();
    assert_refused(&["to_upper", &folder.text(name, content), "--column", "text"], cause);
}

#[test]
fn every_member_of_a_compressed_file_is_read() {
    let folder = Folder::new();
    let table =
        fs::read(folder.table("t.parquet", &[batch(StringArray::from(vec!["p"]))])).unwrap();
    let codecs = [(gzip as fn(&[u8]) -> _, "gz", "gzip"), (zstandard, "ZST", "Zstandard")];
    for (compress, suffix, codec) in codecs {
        let name = |stem: &str| format!("{stem}.{suffix}");
        let two = [compress(b"a\nb"), compress(b"c\n")].concat();
        assert_eq!(printed(&["to_upper", &folder.text(&name("log"), &two)]), "A\nBC\n");
        assert_eq!(printed(&["to_upper", &folder.text("unnamed", &two)]), "A\nBC\n");
        assert_eq!(printed(&["to_upper", &folder.text(&name("t"), compress(&table))]), "P\n");
        let csv = compress(&utf16("id,text\n1,é\n", u16::to_le_bytes));
        assert_eq!(upper(&name("t.csv"), csv, &[]), "É\n");
        let cut = folder.text(&name("log"), &two[..two.len() - 3]);
        assert_refused(&["to_upper", &cut], &format!("its {codec} data is damaged or cut short"));
    }
}

#[test]
fn utf16_is_read_after_its_byte_order_mark() {
    let folder = Folder::new();
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let saved = utf16(&"ß🙂\r\nਊ\r\n".repeat(5000), order);
        assert_eq!(printed(&["to_upper", &folder.text("in", saved)]), "SS🙂\nਊ\n".repeat(5000));
        let whole = utf16("a\n🙂", order);
        for missing in 1..4 {
            let cut = folder.text("in", &whole[..whole.len() - missing]);
            assert_refused(&["to_upper", &cut], "at line 2: its UTF-16 data is damaged");
        }
    }
    let cut = utf16("id,text\n1,🙂", u16::to_le_bytes);
    assert_bad("t.csv", &cut[..cut.len() - 2], "at line 2: its UTF-16 data is damaged");
    assert_refused(&["to_upper", &folder.text("in", b"\xff\xfe\0\0a\0\0\0")], "UTF-32");
    assert_refused(&["to_upper", &folder.text("in", b"\0\0\xfe\xff\0\0\0a")], "as UTF-8");
}

#[test]
fn every_table_format_may_come_through_a_pipe() {
    let folder = Folder::new();
    for name in TABLES {
        let bytes = fs::read(folder.table(name, &[batch(StringArray::from(vec!["a"]))])).unwrap();
        let (reader, mut writer) = io::pipe().unwrap();
        let feeder = thread::spawn(move || writer.write_all(&bytes));
        assert_eq!(printed(&["to_upper", &format!("/dev/fd/{}", reader.as_raw_fd())]), "A\n");
        feeder.join().unwrap().unwrap();
    }
}

/// Stdin belongs to the process, so the test starts itself again with one of its own making.
#[test]
fn a_dash_is_stdin() {
    const OUTPUT: &str = "APPLY_TEST_OUTPUT";
    if let Ok(output) = env::var(OUTPUT) {
        printed(&["to_upper", "-", "--column", "text", "--format", "csv", "--output", &output]);
        return;
    }
    let folder = Folder::new();
    let status = Command::new(env::current_exe().unwrap())
        .args(["--exact", "text::a_dash_is_stdin"])
        .env(OUTPUT, folder.path("o.txt"))
        .stdin(File::open(folder.text("in", gzip(b"id,text\n1,a\n"))).unwrap())
        .stdout(Stdio::null())
        .status();
    assert!(status.unwrap().success());
    assert_eq!(fs::read_to_string(folder.path("o.txt")).unwrap(), "A\n");
}

#[test]
fn csv_and_tsv_are_read_with_any_line_end() {
    let records =
        ["text|id", "007|1", r#""a|""b"""|2"#, "", "\"two\nlines\"|3", "|4", r#"5" disk|"""#];
    for (name, delimiter) in [("t.csv", ","), ("T.TSV", "\t")] {
        let expected = "007\nA|\"B\"\n\"TWO\\nLINES\"\n\n5\" DISK\n".replace('|', delimiter);
        for end in ["\n", "\r\n", "\r"] {
            let text = records.join(end).replace('|', delimiter);
            for saved in [format!("{text}{end}"), format!("\u{feff}{text}{end}{end}"), text] {
                assert_eq!(upper(name, &saved, &[]), expected, "{saved:?}");
            }
        }
    }
    let long = "x\"".repeat(100_000);
    let quoted = format!("id,text\n1,\"{}\"\n2,", long.replace('"', "\"\""));
    assert_eq!(upper("t.csv", quoted, &[]), long.to_uppercase() + "\n\n");
    assert_eq!(upper("t.csv", b"caf\xe9,Text \ncaf\xe9,a\n  \n,\n", &[]), "A\n\n");
    assert_eq!(upper("t.csv", "Text,text\na,b\n", &[]), "B\n");
    assert_eq!(upper("t.csv", "text\r\na\r\n\"\"\r\n", &[]), "A\n\n");
    assert_eq!(upper("t.csv", "", &[]), "");
}

#[test]
fn flags_say_what_the_name_does_not() {
    assert_eq!(upper("t.csv", "id;text\n1;a,b\n", &["--delimiter", ";"]), "A,B\n");
    assert_eq!(upper("t.txt", "id\ttext\n1\ta\n", &["--delimiter", r"\t"]), "A\n");
    assert_eq!(upper("t.tsv", "text\tid\n\"a\t1\n", &["--no-quotes"]), "\"A\n");
    assert_eq!(upper("t.log", r#"{"text": "a"}"#, &["--format", "jsonl"]), "A\n");
    let folder = Folder::new();
    assert_eq!(printed(&["to_upper", &folder.text("t.csv", "id,text\n1,a\n")]), "ID,TEXT\n1,A\n");
}

#[test]
fn csv_that_could_be_misread_is_refused() {
    assert_bad("t.csv", "id;text\n1;a\n", "--delimiter");
    assert_bad("t.csv", "Report\nid,text\n1,a\n", "must be the header");
    assert_bad("t.csv", "text,text\na,b\n", r#"several columns are named "text""#);
    assert_bad("t.csv", "id,text\r\n1,\"a\r\nb\"\r\n2,c,d\r\n", "2 fields, but line 4 has 3");
    assert_bad("t.csv", "id,text\n1\n", "2 fields, but line 2 has 1");
    assert_bad("t.csv", "id, text\n1, a\n", r#"keep them with --column " text""#);
    assert_bad("t.csv", "text\na\n\nb\n", "line 3 is blank");
    assert_bad("t.csv", b"id,text\n1,a\n2,caf\xe9\n", "line 3 is not UTF-8");
    for field in ["\"open\n2,b\n", "\"open\n2,\"b\"\n", "\"so\" she said\n", "\"a\"\"", "\""] {
        assert_bad("t.csv", format!("id,text\n1,{field}"), "line 2 begins with a quote");
    }
}

#[test]
fn no_record_of_csv_is_taken_for_a_blank_line() {
    for record in ["\"\"", "\" \"", "\"\n\"", "\u{a0}"] {
        for rest in ["", "\n", "\r\ny,2\n"] {
            assert_bad("t.csv", format!("text,b\nx,1\n{record}{rest}"), "but line 3 has 1");
        }
    }
    assert_bad("t.tsv", "text\tb\tc\n\t\n", "but line 2 has 2");
    assert_eq!(upper("t.tsv", "text\tb\n\t\n \t \n", &[]), "\n \n");
    assert_eq!(upper("t.csv", "text\n \n\"\"\n ", &[]), " \n\n \n");
    // Polars and DuckDB write a null in a lone column like this.
    assert_bad("t.csv", "text\na\n\n", "line 3 is blank");
    assert_bad("t.csv", "text\r\n\r\n\r\n", "line 2 is blank");
}

#[test]
fn json_lines_may_hold_the_numbers_that_python_writes() {
    let lines = [
        r#"{"x": NaN, "text": "a", "y": [Infinity, {"z":-Infinity}]}"#,
        r#"{"NaN": "\\", "text": "NaN \" Infinity", "x": NaN}"#,
        r#"{"text": -Infinity}"#,
        r#"{"text": null, "x": NaN}"#,
    ];
    assert_eq!(upper("t.jsonl", lines.join("\n"), &[]), "A\nNAN \" INFINITY\n-INFINITY\nnull\n");
    assert_eq!(upper("t.jsonl", lines[3], &[]), "null\n");
    let folder = Folder::new();
    let file = folder.text("t.jsonl", r#"{"a": {"x": NaN, "b": "c", "y": Infinity}}"#);
    assert_eq!(printed(&["to_upper", &file, "--column", "a.b"]), "C\n");
    assert_eq!(printed(&["all", &file, "--column", "a.y"]), "true\n");
    for bad in [r#"{"text": NaNa}"#, r#"{"text": "NaN}"#, "NaN", r#"{"text": "a"} {"text": "b"}"#] {
        assert_bad("t.jsonl", bad, "line 1 is not one whole JSON object");
    }
}

#[test]
fn json_lines_give_one_field_of_each_object() {
    let lines = [
        r#"{"id": 1e999, "text": "\u00e9\ud83d\ude42"}"#,
        r#"{"text": null}"#,
        " ",
        r#"{"id": "\ud83d"}"#,
        r#" {"text": 1.50, "id": [{}]} "#,
    ];
    assert_eq!(upper("t.jsonl", lines.join("\r\n"), &[]), "É🙂\nnull\nnull\n1.50\n");
    let folder = Folder::new();
    let file = folder.text("t.ndjson", "{\"a\": {\"b\": \"x\"}}\n{\"a\": null}\n{\"a.b\": \"y\"}");
    assert_eq!(printed(&["to_upper", &file, "--column", "a.b"]), "X\nnull\nY\n");

    assert_bad("t.jsonl", r#"{"Text": "a"}"#, r#"in any line; the first has ["Text"]"#);
    assert_bad("t.jsonl", "{}\n{\"text\": \"a", "line 2 is not one whole JSON object");
    assert_bad("t.json", r#"[{"text": "a"}]"#, "line 1 is not one whole JSON object");
    assert_bad("t.jsonl", r#"{"text": ["a"]}"#, "it is an array");
    assert_bad("t.jsonl", r#"{"text": {"a": 1}}"#, "it is an object");
}

#[test]
fn any_and_all_read_booleans_and_numbers_from_text_columns() {
    let folder = Folder::new();
    let csv = folder.text("t.csv", "open,score,city\nTRUE,0,Graz\n,-0.0,Köln\n");
    assert_eq!(printed(&["all", &csv, "--column", "open"]), "true\n");
    assert_eq!(printed(&["any", &csv, "--column", "score"]), "false\n");
    assert_refused(&["any", &csv, "--column", "city"], r#"row 1 holds "Graz""#);
    let json = folder.text("t.jsonl", "{\"open\": 2}\n{\"open\": false}\n");
    assert_eq!(printed(&["all", &json, "--column", "open"]), "false\n");
}
