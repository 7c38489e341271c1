//! Writing a data set to a file or a stream.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use bzip2::write::BzEncoder;
use flate2::write::GzEncoder;

use super::fault::Fault;
use super::format::extension;
use super::output::{NamedRows, require_no_text, require_no_weights};
use super::{Format, arff, csv, libsvm};
use crate::atomic::Replacement;
use crate::data::MultiLabelData;
use crate::error::{Error, Result};

/// Writes a file in the [`Format`] that its extension names, packed if `.gz` or `.bz2` follows.
///
/// An ARFF file gets `-C` in its relation, for MEKA, and a label file beside it, for Mulan:
/// `a.xml` for `a.arff`. A label file there that names other labels is replaced. But `a.xml` also
/// serves files such as `a-train.arff`, so a write that would change their labels is refused.
///
/// | Format | Names | Categories | Missing features | Unknown labels | Row weights | Ids | Groups | Text |
/// |---|---|---|---|---|---|---|---|---|
/// | ARFF | kept | kept | kept | kept | kept | a column | a column | refused |
/// | CSV, TSV | kept | as text | kept | kept | refused | a column | a column | kept |
/// | LIBSVM | become numbers | as their features | kept | refused | refused | left out | refused | refused |
///
/// CSV and TSV keep units and dates. The other formats get their numbers alone.
///
/// # Errors
/// If the extension names no format, the format cannot hold the data, a feature is infinite, the
/// label file is malformed or would relabel another file, or a file cannot be written. A file is
/// replaced in one step, once it and its label file are complete, so a failure leaves the old ones.
pub fn write(path: impl AsRef<Path>, data: &MultiLabelData) -> Result<()> {
    let path = path.as_ref();
    let checked = Checked::new(data, Format::of_name(path)?)?;
    let label_file = match &checked {
        Checked::Arff(table) => arff::LabelFile::beside(path, &table.label_names)?,
        Checked::Delimited(..) | Checked::Libsvm(_) => None,
    };
    let failed = |path: &Path, error: io::Error| Fault::from(error).in_file(path);
    let new = Replacement::new(path, |file| checked.write_packed(file, &extension(path)));
    let new = new.map_err(|error| failed(path, error))?;
    // Both files are complete before either takes its place.
    if let Some(xml) = label_file {
        let labels = Replacement::new(&xml.path, |file| file.write_all(xml.text().as_bytes()));
        (labels.and_then(Replacement::commit)).map_err(|error| failed(&xml.path, error))?;
    }
    Ok(new.commit().map_err(|error| failed(path, error))?)
}

/// Writes to memory or a stream, unpacked and with no XML file.
///
/// In CSV, a name or category that starts like a spreadsheet formula gets an apostrophe before
/// it, which the reader takes off again. Data with no features gives a table of labels alone.
///
/// ```
/// use linfa_multilabel::io::{Format, write_to};
/// use linfa_multilabel::{MultiLabelData, ndarray::array};
///
/// let data = MultiLabelData::new(array![[1.5], [-2.0]], &array![[1], [0]])?
///     .with_feature_names(["=temp"])?
///     .with_label_names(["rain"])?;
/// let mut text = Vec::new();
/// write_to(&mut text, &data, Format::Csv)?;
/// assert_eq!(text, b"'=temp,rain\n1.5,1\n-2,0\n");
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
///
/// # Errors
/// As [`write()`].
pub fn write_to(mut writer: impl Write, data: &MultiLabelData, format: Format) -> Result<()> {
    let checked = Checked::new(data, format)?;
    Ok(checked.write(&mut writer).map_err(Fault::from)?)
}

/// Data that its format is known to hold, so that only the stream can still fail.
enum Checked<'a> {
    Arff(NamedRows<'a>),
    Delimited(NamedRows<'a>, u8),
    Libsvm(&'a MultiLabelData),
}

impl<'a> Checked<'a> {
    fn new(data: &'a MultiLabelData, format: Format) -> Result<Self> {
        data.records().require_no_infinity()?;
        let delimited = |delimiter| {
            require_no_weights(data, "CSV")?;
            Ok(Self::Delimited(NamedRows::new(data)?, delimiter))
        };
        match format {
            Format::Arff => require_no_text(data, "ARFF").and(NamedRows::new(data).map(Self::Arff)),
            Format::Csv => delimited(b','),
            Format::Tsv => delimited(b'\t'),
            Format::Libsvm => libsvm::require_writable(data).map(|()| Self::Libsvm(data)),
            Format::JsonLines
            | Format::FastText
            | Format::Workbook
            | Format::Parquet
            | Format::Arrow => Err(Error::unsupported(
                format!("{} can only be read", format.file()),
                "write the format ARFF, LIBSVM or CSV",
            )),
        }
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        match self {
            Self::Arff(table) => arff::write(&mut out, table)?,
            Self::Delimited(table, delimiter) => csv::write(&mut out, table, *delimiter)?,
            Self::Libsvm(data) => libsvm::write(&mut out, data)?,
        }
        out.flush()
    }

    fn write_packed(&self, file: &mut File, extension: &str) -> io::Result<()> {
        match extension {
            "gz" => {
                let mut packed = GzEncoder::new(file, flate2::Compression::default());
                self.write(&mut packed)?;
                packed.finish().map(drop)
            }
            "bz2" => {
                let mut packed = BzEncoder::new(file, bzip2::Compression::default());
                self.write(&mut packed)?;
                packed.finish().map(drop)
            }
            _ => self.write(file),
        }
    }
}
