//! One column of an Arrow IPC file or stream.
//!
//! Arrow's `FileReader` and `StreamReader` fail on any column's bad dictionary or unknown type, so
//! the messages are framed here, and arrow decodes only what the wanted column needs.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::iter;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use arrow::array::ArrayRef;
use arrow::buffer::Buffer;
use arrow::datatypes::{DataType, FieldRef, Fields, Schema};
use arrow::ipc::convert::try_fb_to_schema;
use arrow::ipc::reader::{read_dictionary, read_footer_length, read_record_batch};
use arrow::ipc::{self, root_as_footer, root_as_message};

use super::pick::pick;
use super::seam::{JOINED, ensure_one_file};
use super::{BATCH_BYTES, Column, Wanted, unpack};

const DAMAGED: &str = "the Arrow IPC data is damaged or cut short";
const CONTINUATION: [u8; 4] = [0xff; 4];
/// The footer's length and "ARROW1".
const TRAILER_BYTES: usize = 10;

struct Message {
    header: Vec<u8>,
    body: Buffer,
}

/// Finds the schema in a file's footer or in a stream's first header.
type FindSchema = fn(&[u8]) -> Option<ipc::Schema<'_>>;

pub(super) fn file_column(file: File, wanted: &Wanted) -> Result<Column> {
    let mut file = BufReader::new(file);
    let footer = read_footer(&mut file).context(DAMAGED)?;
    let index = root_as_footer(&footer).map_err(|_| anyhow!(DAMAGED))?;
    let blocks = [index.dictionaries(), index.recordBatches()].into_iter().flatten().flatten();
    let blocks = Vec::from_iter(blocks);
    let size =
        |block: &&ipc::Block| i128::from(block.metaDataLength()) + i128::from(block.bodyLength());
    ensure_one_file(file.get_ref(), blocks.iter().map(size).sum(), b"ARROW1ARROW1\0\0")?;
    let offsets = Vec::from_iter(blocks.iter().map(|block| block.offset() as u64));
    let messages = offsets.into_iter().map(move |offset| {
        file.seek(SeekFrom::Start(offset)).context(DAMAGED)?;
        read_message(&mut file)?.context(DAMAGED)
    });
    column(footer, |footer| root_as_footer(footer).ok()?.schema(), messages, wanted)
}

pub(super) fn stream_column(
    mut source: impl BufRead + Send + 'static,
    wanted: &Wanted,
) -> Result<Column> {
    let first = read_message(&mut source)?.context(DAMAGED)?;
    let mut next_message = move || {
        let message = read_message(&mut source)?;
        if message.is_none() {
            let rest = source.fill_buf()?;
            ensure!(rest.is_empty(), if rest[0] == CONTINUATION[0] { JOINED } else { DAMAGED });
        }
        Ok(message)
    };
    let messages = iter::from_fn(move || next_message().transpose()).fuse();
    column(
        first.header,
        |header| root_as_message(header).ok()?.header_as_schema(),
        messages,
        wanted,
    )
}

fn read_footer(file: &mut BufReader<File>) -> Result<Vec<u8>> {
    let mut trailer = [0; TRAILER_BYTES];
    file.seek(SeekFrom::End(-(TRAILER_BYTES as i64)))?;
    file.read_exact(&mut trailer)?;
    let length = read_footer_length(trailer)?;
    file.seek(SeekFrom::End(-((TRAILER_BYTES + length) as i64)))?;
    read_bytes(file, length as u64)
}

fn read_message(source: &mut impl BufRead) -> Result<Option<Message>> {
    if source.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let mut length = read_bytes(source, 4)?;
    if length == CONTINUATION {
        length = read_bytes(source, 4)?;
    }
    let header = match u32::from_le_bytes(length[..].try_into()?) {
        0 => return Ok(None),
        length => read_bytes(source, length.into())?,
    };
    let body_length = root_as_message(&header).map_err(|_| anyhow!(DAMAGED))?.bodyLength();
    Ok(Some(Message { header, body: read_bytes(source, body_length as u64)?.into() }))
}

/// A damaged length asks for no more memory than the bytes that are there.
fn read_bytes(source: &mut impl Read, length: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(BATCH_BYTES.min(length as usize));
    source.take(length).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 == length, DAMAGED);
    Ok(bytes)
}

fn column(
    mut head: Vec<u8>,
    find_schema: FindSchema,
    messages: impl Iterator<Item = Result<Message>> + Send + 'static,
    wanted: &Wanted,
) -> Result<Column> {
    retype_wide_integers(&mut head, find_schema)?;
    let stored = find_schema(&head).context(DAMAGED)?;
    ensure!(stored.endianness().equals_to_target_endianness(), "it has the other byte order");
    let fields = try_fb_to_schema(stored)?.fields;
    let place = pick(&fields, wanted)?;
    let root = place.path[0];
    let schema = Arc::new(Schema::new(Fields::from_iter(fields.iter().map(as_bytes))));
    let nested = descendants(stored.fields().into_iter().flatten().skip(root).take(1));
    let needed = Vec::from_iter(nested.iter().filter_map(|field| Some(field.dictionary()?.id())));

    let mut dictionaries = HashMap::new();
    let mut decode = move |Message { header, body }| -> Result<Option<ArrayRef>> {
        let header = root_as_message(&header).map_err(|_| anyhow!(DAMAGED))?;
        let version = &header.version();
        if let Some(batch) = header.header_as_record_batch() {
            let only = Some(&[root][..]);
            let batch =
                read_record_batch(&body, batch, schema.clone(), &dictionaries, only, version)?;
            return Ok(Some(batch.column(0).clone()));
        }
        let Some(dictionary) = header.header_as_dictionary_batch() else { bail!(DAMAGED) };
        if needed.contains(&dictionary.id()) {
            read_dictionary(&body, dictionary, &schema, &mut dictionaries, version)?;
        }
        Ok(None)
    };
    let arrays = messages.filter_map(move |message| message.and_then(&mut decode).transpose());
    let path = place.path[1..].to_vec();
    Ok(unpack::column(place, path, arrays))
}

/// Polars writes 128-bit integers, which arrow refuses. They have the layout of 16-byte binary
/// values, and the schema has the width of either in the same slot, so two edits turn one into the
/// other.
fn retype_wide_integers(head: &mut [u8], find_schema: FindSchema) -> Result<()> {
    let fields = find_schema(head).context(DAMAGED)?.fields();
    let mut edits = Vec::new();
    for field in descendants(fields.into_iter().flatten()) {
        if let Some(integer) = field.type_as_int().filter(|integer| integer.bitWidth() == 128) {
            let tag = field._tab.vtable().get(ipc::Field::VT_TYPE_TYPE);
            let width = integer._tab.vtable().get(ipc::Int::VT_BITWIDTH);
            edits.push((field._tab.loc() + usize::from(tag), ipc::Type::FixedSizeBinary.0));
            edits.push((integer._tab.loc() + usize::from(width), 16));
        }
    }
    edits.into_iter().for_each(|(at, byte)| head[at] = byte);
    Ok(())
}

/// The fields and all those within them.
fn descendants<'a>(fields: impl Iterator<Item = ipc::Field<'a>>) -> Vec<ipc::Field<'a>> {
    let (mut all, mut unvisited) = (Vec::new(), Vec::from_iter(fields));
    while let Some(field) = unvisited.pop() {
        unvisited.extend(field.children().into_iter().flatten());
        all.push(field);
    }
    all
}

/// The same layout with bytes for strings, which arrow then does not check for UTF-8.
fn as_bytes(field: &FieldRef) -> FieldRef {
    fn retyped(data_type: &DataType) -> DataType {
        use DataType::*;
        match data_type {
            Utf8 => Binary,
            LargeUtf8 => LargeBinary,
            Utf8View => BinaryView,
            Dictionary(keys, values) => Dictionary(keys.clone(), Box::new(retyped(values))),
            RunEndEncoded(ends, values) => RunEndEncoded(ends.clone(), as_bytes(values)),
            List(item) => List(as_bytes(item)),
            LargeList(item) => LargeList(as_bytes(item)),
            Struct(fields) => Struct(fields.iter().map(as_bytes).collect()),
            other => other.clone(),
        }
    }
    Arc::new(field.as_ref().clone().with_data_type(retyped(field.data_type())))
}
