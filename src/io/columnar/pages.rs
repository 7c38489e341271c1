//! The pages of a Parquet file's columns, unpacked and checked against the limits before Apache's reader decodes them.

use std::io::BufReader;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use parquet::arrow::arrow_reader::RowGroups;
use parquet::basic::Compression;
use parquet::column::page::{Page, PageIterator, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;

use super::page_sizes::are_consistent;
use super::unpack::Codec;
use crate::io::binary::{BinaryFile, damaged};
use crate::io::fault::{Fault, Parsed, refuse};

/// What an item of a list takes while its batch is decoded. Any number of equal ones take no room in the file.
const ITEM_BYTES: u64 = 16;

/// A file, and what the readers of its columns have spent.
pub(super) struct Pages {
    file: BinaryFile,
    spent: Mutex<Spent>,
}

#[derive(Default)]
struct Spent {
    unpacked: u64,
    /// The items of lists in the pages read for the current batch.
    items: u64,
    /// Why a page was refused, which Apache's error cannot carry.
    fault: Option<Fault>,
}

impl Pages {
    pub(super) fn new(file: &BinaryFile) -> Arc<Self> {
        let (file, spent) = (file.clone(), Mutex::default());
        Arc::new(Self { file, spent })
    }

    fn spent(&self) -> MutexGuard<'_, Spent> {
        self.spent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn end_batch(&self) {
        self.spent().items = 0;
    }

    pub(super) fn explain(&self, error: impl std::fmt::Display) -> Fault {
        self.spent().fault.take().unwrap_or_else(|| damaged(error))
    }

    fn keep<T>(&self, result: Parsed<T>) -> Result<T> {
        result.map_err(|fault| {
            self.spent().fault = Some(fault);
            ParquetError::General("refused".into())
        })
    }

    fn unpack(&self, page: &mut Page, codec: Option<Codec>, most_levels: [i16; 2]) -> Parsed<()> {
        let mut spent = self.spent();
        // The second version leaves its levels unpacked, and may leave its values so.
        let (bytes, plain) = match page {
            Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. } => (buf, Some(0)),
            Page::DataPageV2 {
                buf,
                def_levels_byte_len: first,
                rep_levels_byte_len: second,
                is_compressed,
                ..
            } => (
                buf,
                is_compressed.then_some(*first as usize + *second as usize),
            ),
        };
        if let Some((codec, plain)) = codec.zip(plain) {
            let parts = bytes.split_at_checked(plain);
            let (levels, packed) = parts.ok_or_else(|| damaged("a page is too short"))?;
            let mut content = levels.to_vec();
            codec.unpack(packed, &mut content, &self.file, spent.unpacked)?;
            *bytes = content.into();
        }
        let count = u64::from(page.num_values());
        spent.unpacked += page.buffer().len() as u64;
        spent.items += if most_levels[0] > 0 { count } else { 0 };
        // A decoder may hold the lengths of all the page's strings.
        let largest = (spent.unpacked)
            .max(spent.items * ITEM_BYTES)
            .max(8 * count);
        self.file.check_unpacked(largest)?;
        match are_consistent(page, most_levels) {
            true => Ok(()),
            false => Err(damaged("a page is shorter than it states")),
        }
    }
}

impl Length for Pages {
    fn len(&self) -> u64 {
        self.file.length
    }
}

impl ChunkReader for Pages {
    type T = BufReader<BinaryFile>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        Ok(self.file.reader(start))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        Ok(self.keep(self.file.slice(start, length as u64))?.into())
    }
}

fn codec(compression: Compression) -> Parsed<Option<Codec>> {
    Ok(Some(match compression {
        Compression::UNCOMPRESSED => return Ok(None),
        Compression::SNAPPY => Codec::Snappy,
        Compression::GZIP(_) => Codec::Gzip,
        Compression::BROTLI(_) => Codec::Brotli,
        Compression::ZSTD(_) => Codec::Zstd,
        Compression::LZ4_RAW => Codec::Lz4Block,
        Compression::LZ4 | Compression::LZO => refuse!(
            "the file is packed with Hadoop's {compression}: write it again with snappy, zstd, gzip, brotli or lz4_raw"
        ),
    }))
}

/// All of a file's row groups.
#[derive(Clone)]
pub(super) struct Groups {
    pub(super) pages: Arc<Pages>,
    pub(super) metadata: Arc<ParquetMetaData>,
}

impl Groups {
    fn chunk(&self, group: usize, column: usize) -> Result<Box<dyn PageReader>> {
        let group = self.metadata.row_group(group);
        let chunk = group.column(column);
        let offsets = [chunk.data_page_offset(), chunk.compressed_size()];
        if offsets
            .into_iter()
            .chain(chunk.dictionary_page_offset())
            .any(i64::is_negative)
        {
            return Err(ParquetError::General("a negative size".into()));
        }
        // Called unpacked, the pages come as they are in the file.
        let raw = chunk.clone().into_builder();
        let raw = raw.set_compression(Compression::UNCOMPRESSED).build()?;
        let nrows = group.num_rows() as usize;
        Ok(Box::new(Chunk {
            raw: SerializedPageReader::new(self.pages.clone(), &raw, nrows, None)?,
            codec: self.pages.keep(codec(chunk.compression()))?,
            most_levels: [
                chunk.column_descr().max_rep_level(),
                chunk.column_descr().max_def_level(),
            ],
            pages: self.pages.clone(),
        }))
    }
}

impl RowGroups for Groups {
    fn num_rows(&self) -> usize {
        let counts = self.row_groups().map(|it| it.num_rows() as usize);
        counts.fold(0, usize::saturating_add)
    }

    fn column_chunks(&self, column: usize) -> Result<Box<dyn PageIterator>> {
        let groups = self.clone();
        let all = 0..self.metadata.num_row_groups();
        Ok(Box::new(Chunks(
            all.map(move |group| groups.chunk(group, column)),
        )))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(self.metadata.row_groups().iter())
    }

    fn metadata(&self) -> &ParquetMetaData {
        &self.metadata
    }
}

struct Chunks<I>(I);

impl<I: Iterator> Iterator for Chunks<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.0.next()
    }
}

impl<I: Iterator<Item = Result<Box<dyn PageReader>>> + Send> PageIterator for Chunks<I> {}

/// One column's pages in one row group.
struct Chunk {
    raw: SerializedPageReader<Pages>,
    codec: Option<Codec>,
    /// The column's greatest levels of repetition and of definition.
    most_levels: [i16; 2],
    pages: Arc<Pages>,
}

impl Iterator for Chunk {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Result<Page>> {
        self.get_next_page().transpose()
    }
}

impl PageReader for Chunk {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let mut page = self.raw.get_next_page()?;
        if let Some(page) = &mut page {
            self.pages
                .keep(self.pages.unpack(page, self.codec, self.most_levels))?;
        }
        Ok(page)
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.raw.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.raw.skip_next_page()
    }

    fn at_record_boundary(&mut self) -> Result<bool> {
        self.raw.at_record_boundary()
    }
}
