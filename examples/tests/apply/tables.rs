//! Parquet and Arrow IPC files as other programs write them.

use std::os::fd::AsRawFd;
use std::os::unix::fs::symlink;

use arrow::buffer::NullBuffer;
use arrow::datatypes::{Field, Int32Type};
use arrow::ipc::root_as_message;
use parquet::basic::Compression;
use parquet::data_type::ByteArrayType;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use super::*;

/// Those that are not compressed, so that their bytes can be edited.
const PLAIN_TABLES: [&str; 2] = ["t.parquet", "t.arrows"];

fn strings(rows: &[&str]) -> ArrayRef {
    Arc::new(StringArray::from(rows.to_vec()))
}

fn columns<const N: usize>(columns: [(&str, ArrayRef); N]) -> RecordBatch {
    RecordBatch::try_from_iter_with_nullable(columns.map(|(name, rows)| (name, rows, true)))
        .unwrap()
}

fn structs(fields: RecordBatch, valid: &[bool]) -> ArrayRef {
    let (fields, children, _) = StructArray::from(fields).into_parts();
    Arc::new(StructArray::new(fields, children, Some(NullBuffer::from(valid))))
}

fn encoded(rows: &dyn Array) -> ArrayRef {
    let keys = Int8Array::from_iter_values((0..rows.len()).map(|key| key as i8));
    Arc::new(DictionaryArray::new(keys, rows.slice(0, rows.len())))
}

#[test]
fn the_row_groups_count_whatever_total_the_footer_gives() {
    let folder = Folder::new();
    let groups = [20, 30].map(|rows| batch(strings(&vec!["a"; rows])));
    // In Thrift: an i64 follows, its value in zigzag form, and a list follows.
    for total in [0, 2 * 7, 2 * 60, 1] {
        let file = folder.table("t.parquet", &groups);
        overwrite(&file, &[0x16, 2 * 50, 0x19], &[0x16, total, 0x19]);
        assert_eq!(printed(&["to_upper", &file]), "A\n".repeat(50), "{total}");
    }
}

#[test]
fn a_row_group_with_fewer_rows_than_it_claims_is_refused() {
    let folder = Folder::new();
    let file = folder.table("t.parquet", &[batch(strings(&["a"; 50]))]);
    overwrite(&file, &[0x16, 2 * 50], &[0x16, 2 * 60]);
    assert_refused(&["to_upper", &file], "it holds 50 of 60 rows");
}

#[test]
fn long_rows_side_by_side_do_not_make_a_long_batch() {
    let folder = Folder::new();
    let values = strings(&[&"x".repeat(1 << 19), "y"]);
    let keys = Int8Array::from([vec![0; 200], vec![1; 20_000]].concat());
    let skewed = batch(DictionaryArray::new(keys, values));
    for name in TABLES {
        let file = folder.table(name, std::slice::from_ref(&skewed));
        let input = Input::open(Path::new(&file), Wanted::Strings).unwrap();
        let sizes = |rows: ArrayRef| (rows.len(), rows.as_string::<i32>().values().len());
        let (rows, bytes): (Vec<_>, Vec<_>) = input.map(|batch| sizes(batch.unwrap())).unzip();
        assert_eq!((rows.iter().sum(), bytes.iter().sum()), (20_200, (200 << 19) + 20_000));
        assert!(bytes.iter().all(|&size| size <= 33 << 20), "{name}: {bytes:?}");
    }
}

#[test]
fn small_keys_need_only_fit_their_own_row_group() {
    let folder = Folder::new();
    let rows = Vec::from_iter((0..384).map(|row| format!("{row}")));
    let part = |rows: &[String]| batch(encoded(&StringArray::from_iter_values(rows)));
    for name in PLAIN_TABLES {
        let file = folder.table(name, &Vec::from_iter(rows.chunks(128).map(part)));
        assert_eq!(printed(&["to_upper", &file]), rows.join("\n") + "\n");
    }
}

#[test]
fn a_column_of_the_null_type_suits_every_function() {
    let folder = Folder::new();
    for name in TABLES {
        let file = folder.table(name, &[batch(NullArray::new(2))]);
        assert_eq!(printed(&["to_upper", &file]), "null\nnull\n");
        assert_eq!(printed(&["any", &file]), "false\n");
        assert_eq!(printed(&["all", &file, "--options", r#"{"skip_nulls": false}"#]), "null\n");
    }
}

#[test]
fn binary_rows_are_read_as_utf8_or_the_bad_one_is_named() {
    let folder = Folder::new();
    // The last two are UTF-8 only if they are put together.
    let rows = [Some("né".as_bytes()), None, Some(b"ab\xc3"), Some(b"\xa9cd")];
    let fixed = FixedSizeBinaryArray::try_from_sparse_iter_with_size(rows.into_iter(), 3).unwrap();
    let layouts: [ArrayRef; 5] = [
        Arc::new(BinaryArray::from_iter(rows)),
        Arc::new(LargeBinaryArray::from_iter(rows)),
        Arc::new(BinaryViewArray::from_iter(rows)),
        encoded(&BinaryArray::from_iter(rows)),
        Arc::new(fixed),
    ];
    for (rows, name) in layouts.iter().flat_map(|rows| TABLES.map(|name| (rows, name))) {
        let file = folder.table(name, &[batch(rows.slice(0, 2))]);
        assert_eq!(printed(&["to_upper", &file]), "NÉ\nnull\n");
        let file = folder.table(name, &[batch(rows.slice(0, 2)), batch(rows.slice(2, 2))]);
        assert_refused(&["to_upper", &file], "row 3 is not UTF-8");
    }
}

#[test]
fn runs_are_unpacked() {
    let folder = Folder::new();
    let values = StringArray::from(vec![Some("a"), None, Some("b")]);
    let runs = RunArray::<Int32Type>::try_new(&vec![2, 3, 5].into(), &values).unwrap();
    for name in TABLES {
        let file = folder.table(name, &[batch(runs.slice(0, 1)), batch(runs.slice(1, 4))]);
        assert_eq!(printed(&["to_upper", &file]), "A\nA\nnull\nB\nB\n");
    }
}

#[test]
fn a_field_of_a_struct_is_null_where_any_struct_above_it_is() {
    let folder = Folder::new();
    let flags: ArrayRef = Arc::new(BooleanArray::from(vec![false, true, true]));
    let inner = columns([("flag", flags.clone()), ("c", encoded(&strings(&["x", "y", "z"])))]);
    let outer = columns([("first", flags), ("b", structs(inner, &[true, false, true]))]);
    let table = columns([("a", structs(outer, &[true, true, false]))]);
    for name in TABLES {
        let file = folder.table(name, std::slice::from_ref(&table));
        assert_eq!(printed(&["to_upper", &file, "--column", "a.b.c"]), "X\nnull\nnull\n");
        assert_eq!(printed(&["to_upper", &file]), "X\nnull\nnull\n");
        assert_eq!(printed(&["any", &file, "--column", "a.b.flag"]), "false\n");
        assert_refused(&["to_upper", &file, "--column", "a.b"], "is a struct, so name one of its");
        assert_refused(&["to_upper", &file, "--column", "c"], r#""a.b.c" (Dictionary"#);
    }
}

#[test]
fn a_top_level_column_comes_before_a_field_but_twins_are_refused() {
    let folder = Folder::new();
    let nested = structs(columns([("b", strings(&["field"]))]), &[true]);
    for name in TABLES {
        let file =
            folder.table(name, &[columns([("a", nested.clone()), ("a.b", strings(&["top"]))])]);
        assert_eq!(printed(&["to_upper", &file, "--column", "a.b"]), "TOP\n");
        assert_eq!(printed(&["to_upper", &file]), "TOP\n");
        let file = folder.table(name, &[columns([("a", strings(&["x"])), ("a", strings(&["y"]))])]);
        assert_refused(&["to_upper", &file], r#"several columns are named "a""#);
    }
}

#[test]
fn a_neighbour_that_is_not_utf8_does_no_harm() {
    let folder = Folder::new();
    let bad = strings(&["caf?"]);
    let inner = columns([("bad", bad.clone()), ("good", encoded(&strings(&["inner"])))]);
    let table = columns([
        ("encoded", encoded(&bad)),
        ("bad", bad),
        ("good", strings(&["outer"])),
        ("a", structs(inner, &[true])),
    ]);
    let ipc_file = || {
        let file = File::create(folder.path("t.arrow")).unwrap();
        let mut writer = FileWriter::try_new(file, &table.schema()).unwrap();
        writer.write(&table).and_then(|()| writer.finish()).unwrap();
        folder.path("t.arrow")
    };
    let files = PLAIN_TABLES.map(|name| folder.table(name, std::slice::from_ref(&table)));
    for file in files.into_iter().chain([ipc_file()]) {
        overwrite(&file, b"caf?", b"caf\xe9");
        assert_eq!(printed(&["to_upper", &file, "--column", "good"]), "OUTER\n");
        assert_eq!(printed(&["to_upper", &file, "--column", "a.good"]), "INNER\n");
        assert_refused(&["to_upper", &file, "--column", "encoded"], "row 1 is not UTF-8");
    }
}

#[test]
fn a_128_bit_integer_beside_the_column_does_no_harm_in_ipc() {
    let folder = Folder::new();
    let table = columns([("id", Arc::new(Int64Array::from(vec![1]))), ("c", strings(&["a"]))]);
    let file = folder.table("t.arrows", &[table]);
    let mut bytes = fs::read(&file).unwrap();
    let schema = root_as_message(&bytes[8..]).unwrap().header_as_schema().unwrap();
    let integer = schema.fields().unwrap().get(0).type_as_int().unwrap()._tab;
    let width = 8 + integer.loc() + usize::from(integer.vtable().get(arrow::ipc::Int::VT_BITWIDTH));
    bytes[width] = 128;
    assert!(arrow::ipc::reader::StreamReader::try_new(&bytes[..], None).is_err());
    let file = folder.text("t.arrows", bytes);
    assert_eq!(printed(&["to_upper", &file]), "A\n");
    assert_refused(&["to_upper", &file, "--column", "id"], "FixedSizeBinary(16)");
}

#[test]
fn a_type_that_arrow_lacks_beside_the_column_does_no_harm_in_parquet() {
    let folder = Folder::new();
    let schema =
        "message m { required group odd (MAP) { required binary x; } required binary c (UTF8); }";
    let unreadable = KeyValue::new("ARROW:schema".to_owned(), "AAAA".to_owned());
    let properties = WriterProperties::builder().set_key_value_metadata(Some(vec![unreadable]));
    let mut writer = SerializedFileWriter::new(
        File::create(folder.path("t.parquet")).unwrap(),
        Arc::new(parse_message_type(schema).unwrap()),
        Arc::new(properties.set_compression(Compression::SNAPPY).build()),
    )
    .unwrap();
    let mut group = writer.next_row_group().unwrap();
    for value in ["other", "wanted"] {
        let mut column = group.next_column().unwrap().unwrap();
        column.typed::<ByteArrayType>().write_batch(&[value.into()], None, None).unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    writer.close().unwrap();
    let file = folder.path("t.parquet");
    assert_eq!(printed(&["to_upper", &file]), "WANTED\n");
    assert_refused(&["to_upper", &file, "--column", "odd"], r#""odd" cannot be decoded"#);
}

#[test]
fn a_table_that_is_cut_short_is_refused() {
    let folder = Folder::new();
    for (name, cause) in TABLES.into_iter().zip(["Parquet", "cut short", "cut short"]) {
        let whole = fs::read(folder.table(name, &[batch(strings(&["a"; 100]))])).unwrap();
        for missing in [1, 6, 20, whole.len() / 2, whole.len()] {
            let file = folder.text(name, &whole[..whole.len() - missing]);
            assert_refused(&["to_upper", &file], cause);
        }
    }
}

#[test]
fn tables_that_are_joined_end_to_end_are_refused() {
    let folder = Folder::new();
    for name in TABLES {
        let bytes = |count| {
            let rows = StringArray::from_iter_values((0..count).map(|row: i32| row.to_string()));
            fs::read(folder.table(name, &[batch(rows)])).unwrap()
        };
        for counts in [[1, 1], [1, 2000], [2000, 1], [1, 0]] {
            let file = folder.text(name, counts.map(bytes).concat());
            assert_refused(&["to_upper", &file], "joined end to end");
        }
    }
}

#[test]
fn no_part_of_a_folder_is_passed_over() {
    let folder = Folder::new();
    fs::create_dir_all(folder.path("_table/_day=1")).unwrap();
    folder.text("_table/_day=1/part", "a");
    folder.text("_table/part", "b");
    assert_eq!(printed(&["to_upper", &folder.path("_table")]), "A\nB\n");
    let (pipe, _writer) = io::pipe().unwrap();
    symlink(format!("/dev/fd/{}", pipe.as_raw_fd()), folder.path("_table/piped")).unwrap();
    assert_refused(&["to_upper", &folder.path("_table")], "piped is not a regular file");
}

#[test]
fn a_folder_is_its_parts_in_the_order_of_their_names() {
    let (folder, elsewhere) = (Folder::new(), Folder::new());
    let path = folder.path("");
    assert_refused(&["to_upper", &path], "no part files");
    fs::create_dir(folder.path("year=2")).unwrap();
    fs::create_dir(folder.path("_temporary")).unwrap();
    folder.table("year=2/part-0.parquet", &[batch(LargeStringArray::from(vec!["c"]))]);
    folder.table("part-2.parquet", &[batch(strings(&["a", "b"]))]);
    folder.table("part-0.parquet", &[batch(NullArray::new(1))]);
    folder.table("part-1.parquet", &[batch(strings(&[]))]);
    for own_file in ["_SUCCESS", ".part-0.parquet.crc", "_temporary/part-9"] {
        folder.text(own_file, b"crc\xff");
    }
    assert_eq!(printed(&["to_upper", &path]), "null\nA\nB\nC\n");
    printed(&["to_upper", &path, "--output", &elsewhere.path("o.arrow")]);
    let expected = LargeStringArray::from(vec![None, Some("A"), Some("B"), Some("C")]);
    assert_eq!(read_back(&elsewhere.path("o.arrow")).as_string(), &expected);
    assert_refused(&["to_upper", &path, "--output", &folder.path("o.arrow")], "input folder");

    folder.table("part-3.parquet", &[batch(Int32Array::from(vec![1]))]);
    assert_refused(&["to_upper", &path], "part-3.parquet has Int32, and those before it Utf8");
    folder.table("part-3.parquet", &[columns([("other", strings(&["x"]))])]);
    assert_refused(&["to_upper", &path], r#"part-3.parquet has the column "other""#);
    folder.text("part-3.parquet", "");
    assert_refused(&["to_upper", &path], "part-3.parquet: ");
    folder.text("README", "notes");
    assert_refused(&["to_upper", &path], "and those before it text");
    fs::create_dir(folder.path("_delta_log")).unwrap();
    assert_refused(&["to_upper", &path], "Delta table");
}

#[test]
fn a_list_is_written_without_views_which_pandas_cannot_read() {
    let folder = Folder::new();
    let input = folder.table("t.arrow", &[batch(StringViewArray::from(vec!["a b"]))]);
    for name in ["o.parquet", "o.arrow", "o.arrows"] {
        let output = folder.path(name);
        printed(&["split", &input, "--options", r#"{"pattern": " "}"#, "--output", &output]);
        let lists = read_back(&output);
        let item = Field::new_list_field(DataType::LargeUtf8, true);
        assert_eq!(lists.data_type(), &DataType::List(Arc::new(item)));
        let pieces = lists.as_list::<i32>().value(0);
        assert_eq!(pieces.as_string(), &LargeStringArray::from(vec!["a", "b"]));
    }
}
