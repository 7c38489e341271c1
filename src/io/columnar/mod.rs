//! Parquet and Arrow IPC files. Apache's crates decode them, a batch at a time, and only the columns that are wanted.

mod arrays;
mod collect;
mod ipc;
mod page_sizes;
mod pages;
mod parquet;
mod unpack;

use super::binary::{BinaryFile, without_panic};
use super::fault::{Parsed, refuse};
use super::{Format, ReadOptions, table};
use crate::data::MultiLabelData;

pub(super) fn read(
    file: BinaryFile,
    format: Format,
    options: &ReadOptions,
) -> Parsed<MultiLabelData> {
    let collector = without_panic(|| match format {
        Format::Parquet => parquet::collect(&file, options),
        _ => ipc::collect(&file, options),
    })?;
    let (table, options, warnings) = collector.finish();
    if options.needs_labels() {
        refuse!(
            "{} does not say which columns are labels, unless just one holds lists of strings: use the option `tags` or \
             `labels` or `label_count`, or `unlabelled` if there are none",
            format.file()
        );
    }
    let mut data = table::read(&table, &options)?;
    data.warnings.splice(..0, warnings);
    Ok(data)
}
