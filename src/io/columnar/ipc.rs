//! An Arrow IPC file or stream as batches. Its messages are framed and unpacked here, so that their sizes can be checked.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_buffer::Buffer;
use arrow_ipc::convert::try_fb_to_schema;
use arrow_ipc::reader::{read_dictionary, read_record_batch};
use arrow_ipc::{self as ipc, CompressionType, MessageHeader, root_as_footer, root_as_message};
use arrow_schema::SchemaRef;
use flatbuffers::{FlatBufferBuilder, WIPOffset};

use super::collect::Collector;
use super::unpack::Codec;
use crate::io::ReadOptions;
use crate::io::binary::{BinaryFile, damaged};
use crate::io::fault::{Parsed, refuse};

const MAGIC: &[u8] = b"ARROW1";
/// It stands before the length of a message, except in the oldest files.
const CONTINUATION: u64 = 0xFFFF_FFFF;

pub(super) fn collect<'a>(file: &'a BinaryFile, options: &ReadOptions) -> Parsed<Collector<'a>> {
    if file.slice(0, MAGIC.len() as u64)? == MAGIC {
        let footer = footer(file)?;
        let footer = root_as_footer(&footer).map_err(damaged)?;
        let mut decoder = Decoder::new(file, footer.schema(), options)?;
        let blocks = footer
            .dictionaries()
            .into_iter()
            .chain(footer.recordBatches());
        for block in blocks.flatten() {
            let message = message_at(file, block.offset() as u64)?;
            let (message, body) = message.ok_or_else(|| damaged("a batch is absent"))?;
            decoder.decode(&message, body)?;
        }
        return Ok(decoder.collector);
    }
    let (first, mut next) = message_at(file, 0)?.ok_or_else(|| damaged("it has no schema"))?;
    let schema = root_as_message(&first).map_err(damaged)?.header_as_schema();
    let mut decoder = Decoder::new(file, schema, options)?;
    while let Some((message, body)) = message_at(file, next)? {
        next = decoder.decode(&message, body)?;
    }
    Ok(decoder.collector)
}

fn length_at(file: &BinaryFile, at: u64) -> Parsed<u64> {
    let bytes = file.slice(at, 4)?;
    Ok(u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into())
}

fn footer(file: &BinaryFile) -> Parsed<Vec<u8>> {
    let end = file.length.saturating_sub(4 + MAGIC.len() as u64);
    if file.slice(end + 4, MAGIC.len() as u64)? != MAGIC {
        return Err(damaged("it has no footer"));
    }
    let length = length_at(file, end)?;
    file.slice(end.wrapping_sub(length), length)
}

/// A message's header, and the place of its body. `None` at the end of a stream.
fn message_at(file: &BinaryFile, mut at: u64) -> Parsed<Option<(Vec<u8>, u64)>> {
    if at == file.length {
        return Ok(None);
    }
    let mut length = length_at(file, at)?;
    if length == CONTINUATION {
        at += 4;
        length = length_at(file, at)?;
    }
    let header = file.slice(at + 4, length)?;
    match length {
        0 if at + 4 < file.length => Err(damaged("it goes on after its end")),
        0 => Ok(None),
        _ => Ok(Some((header, at + 4 + length))),
    }
}

struct Decoder<'a> {
    file: &'a BinaryFile,
    schema: SchemaRef,
    dictionaries: HashMap<i64, ArrayRef>,
    collector: Collector<'a>,
    unpacked: u64,
}

impl<'a> Decoder<'a> {
    fn new(
        file: &'a BinaryFile,
        schema: Option<ipc::Schema<'_>>,
        options: &ReadOptions,
    ) -> Parsed<Self> {
        let schema = schema.ok_or_else(|| damaged("it has no schema"))?;
        if !schema.endianness().equals_to_target_endianness() {
            refuse!("the file has the other byte order: write it as Parquet");
        }
        let schema = Arc::new(try_fb_to_schema(schema).map_err(damaged)?);
        Ok(Self {
            file,
            collector: Collector::new(file, schema.fields(), options)?,
            schema,
            dictionaries: HashMap::new(),
            unpacked: 0,
        })
    }

    /// Takes a dictionary or a batch whose body is at `start`, and gives the place after it.
    fn decode(&mut self, header: &[u8], start: u64) -> Parsed<u64> {
        let message = root_as_message(header).map_err(damaged)?;
        let (version, length) = (message.version(), message.bodyLength() as u64);
        let body = self.file.slice(start, length)?;
        let dictionary = message.header_as_dictionary_batch();
        let batch = match message.header_type() {
            MessageHeader::RecordBatch => message.header_as_record_batch(),
            _ => dictionary.and_then(|it| it.data()),
        };
        let batch = batch.ok_or_else(|| damaged("a message is no batch"))?;
        let mut builder = FlatBufferBuilder::new();
        let (plain, body) = self.unpacked(batch, body, &mut builder)?;
        if let Some(dictionary) = dictionary {
            let parts = ipc::DictionaryBatchArgs {
                id: dictionary.id(),
                data: Some(plain),
                isDelta: dictionary.isDelta(),
            };
            let root = ipc::DictionaryBatch::create(&mut builder, &parts);
            builder.finish_minimal(root);
            let plain = flatbuffers::root::<ipc::DictionaryBatch<'_>>(builder.finished_data());
            let known = &mut self.dictionaries;
            read_dictionary(
                &body,
                plain.map_err(damaged)?,
                &self.schema,
                known,
                &version,
            )
            .map_err(damaged)?;
        } else {
            self.collector.require_room(batch.length() as u64)?;
            builder.finish_minimal(plain);
            let plain = flatbuffers::root::<ipc::RecordBatch<'_>>(builder.finished_data());
            let (schema, wanted) = (self.schema.clone(), Some(&self.collector.wanted[..]));
            let batch = read_record_batch(
                &body,
                plain.map_err(damaged)?,
                schema,
                &self.dictionaries,
                wanted,
                &version,
            );
            self.collector.add(&batch.map_err(damaged)?)?;
        }
        Ok(start + length)
    }

    /// The header and the body that a batch would have without its compression.
    fn unpacked<'b>(
        &mut self,
        batch: ipc::RecordBatch<'_>,
        body: Vec<u8>,
        builder: &mut FlatBufferBuilder<'b>,
    ) -> Parsed<(WIPOffset<ipc::RecordBatch<'b>>, Buffer)> {
        let codec = match batch.compression().map(|it| it.codec()) {
            None => None,
            Some(CompressionType::LZ4_FRAME) => Some(Codec::Lz4Frame),
            Some(CompressionType::ZSTD) => Some(Codec::Zstd),
            Some(_) => return Err(damaged("its compression is unknown")),
        };
        let (mut content, mut buffers) = (Vec::new(), Vec::new());
        for buffer in batch.buffers().into_iter().flatten() {
            let bytes = body.get(buffer.offset() as usize..);
            let bytes = bytes.and_then(|it| it.get(..buffer.length() as usize));
            let bytes = bytes.ok_or_else(|| damaged("a buffer lies outside its batch"))?;
            content.resize(content.len().next_multiple_of(64), 0);
            let start = content.len();
            // A packed buffer starts with its length, which is -1 if packing would not have helped.
            match (codec, bytes.split_first_chunk()) {
                (None, _) => buffers.push(*buffer),
                (Some(codec), Some((length, packed))) if i64::from_le_bytes(*length) != -1 => {
                    let length = u64::from_le_bytes(*length);
                    (self.file)
                        .check_unpacked(length.saturating_add(self.unpacked + start as u64))?;
                    codec.unpack(packed, &mut content, self.file, self.unpacked)?;
                    if (content.len() - start) as u64 != length {
                        return Err(damaged("a buffer has another length than it states"));
                    }
                }
                (Some(_), stored) => {
                    let bytes = stored.map_or(&[][..], |it| it.1);
                    (self.file).check_unpacked(self.unpacked + (start + bytes.len()) as u64)?;
                    content.extend(bytes);
                }
            }
            buffers.extend(
                codec.map(|_| ipc::Buffer::new(start as i64, (content.len() - start) as i64)),
            );
        }
        let body = if codec.is_some() { content } else { body };
        self.unpacked += body.len() as u64;
        self.file.check_unpacked(self.unpacked)?;
        let nodes = Vec::from_iter(batch.nodes().into_iter().flatten().copied());
        for node in &nodes {
            // Some arrays have no buffer, so their length costs the file nothing.
            if node.length() < 0 || !(0..=node.length()).contains(&node.null_count()) {
                return Err(damaged("an array has an impossible length"));
            }
            self.file.check_unpacked(node.length() as u64)?;
        }
        let counts = Vec::from_iter(batch.variadicBufferCounts().into_iter().flatten());
        let parts = ipc::RecordBatchArgs {
            length: batch.length(),
            nodes: Some(builder.create_vector(&nodes)),
            buffers: Some(builder.create_vector(&buffers)),
            compression: None,
            variadicBufferCounts: Some(builder.create_vector(&counts)),
        };
        Ok((
            ipc::RecordBatch::create(builder, &parts),
            Buffer::from_vec(body),
        ))
    }
}
