//! A Parquet file as Arrow batches.

use std::sync::Arc;

use arrow_schema::{DataType, FieldRef, Fields};
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, RowGroups};
use parquet::arrow::{ProjectionMask, parquet_to_arrow_field_levels, parquet_to_arrow_schema};
use parquet::file::metadata::ParquetMetaDataReader;

use super::collect::Collector;
use super::pages::{Groups, Pages};
use crate::io::ReadOptions;
use crate::io::binary::{BinaryFile, damaged};
use crate::io::fault::Parsed;

/// A batch has about this many cells, within these numbers of rows.
const BATCH_CELLS: usize = 1 << 18;
const BATCH_ROWS: [usize; 2] = [64, 1024];

pub(super) fn collect<'a>(file: &'a BinaryFile, options: &ReadOptions) -> Parsed<Collector<'a>> {
    let pages = Pages::new(file);
    let explain = |error| pages.explain(error);
    let metadata = ParquetMetaDataReader::new().parse_and_finish(&*pages);
    let groups = Groups {
        pages: pages.clone(),
        metadata: Arc::new(metadata.map_err(explain)?),
    };
    let about = groups.metadata.file_metadata();
    let leaves = about.schema_descr();
    let schema = parquet_to_arrow_schema(leaves, about.key_value_metadata()).map_err(explain)?;
    let mut collector = Collector::new(file, schema.fields(), options)?;
    if groups.num_rows() as i64 != about.num_rows() || about.num_rows() < 0 {
        return Err(damaged("its row counts disagree"));
    }
    collector.require_room(groups.num_rows() as u64)?;

    let mask = ProjectionMask::roots(leaves, collector.wanted.iter().copied());
    let fields = Fields::from_iter(schema.fields().iter().map(with_views));
    let levels = parquet_to_arrow_field_levels(leaves, mask, Some(&fields)).map_err(explain)?;
    let batch_rows =
        (BATCH_CELLS / leaves.num_columns().max(1)).clamp(BATCH_ROWS[0], BATCH_ROWS[1]);
    let batches =
        ParquetRecordBatchReader::try_new_with_row_groups(&levels, &groups, batch_rows, None);
    for batch in batches.map_err(explain)? {
        collector.add(&batch.map_err(|error| pages.explain(error))?)?;
        pages.end_batch();
    }
    match collector.nrows() == groups.num_rows() {
        true => Ok(collector),
        false => Err(damaged("it has another number of rows than it states")),
    }
}

/// The field with its strings as views. Those refer to the pages, so a long string that many rows share is not copied for each.
fn with_views(field: &FieldRef) -> FieldRef {
    Arc::new(
        (**field)
            .clone()
            .with_data_type(as_views(field.data_type())),
    )
}

fn as_views(kind: &DataType) -> DataType {
    use DataType::*;
    match kind {
        Utf8 | LargeUtf8 => Utf8View,
        Binary | LargeBinary => BinaryView,
        Dictionary(_, values) => as_views(values),
        List(item) | ListView(item) => List(with_views(item)),
        // A null among lists of a fixed size would be padded to that size, whatever the file claims it to be.
        LargeList(item) | LargeListView(item) | FixedSizeList(item, _) => {
            LargeList(with_views(item))
        }
        Map(entries, is_sorted) => Map(with_views(entries), *is_sorted),
        Struct(fields) => Struct(fields.iter().map(with_views).collect()),
        _ => kind.clone(),
    }
}
