//! Writing a data set to a file or a stream.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use bzip2::write::BzEncoder;
use flate2::write::GzEncoder;
use ndarray::Array2;

use super::fault::Fault;
use super::format::extension;
use super::output::{Table, require_no_infinity, require_no_text};
use super::plan::known_labels;
use super::{Format, arff, csv, libsvm};
use crate::atomic::Replacement;
use crate::data::{Column, Columns, FeatureMatrix, MultiLabelData, Schema};
use crate::error::{Error, Result, require_count};
use crate::serve::Tag;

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

/// Writes a model's predictions or probabilities as CSV: the ids of `data`, if it is not `None` and has
/// any, and then a column for each label of `schema`. Text is guarded as [`write_to`] guards it.
///
/// ```
/// use linfa_multilabel::{MultiLabelModel, io, presets};
///
/// let text = "patient,dose,rash\nAda,-2,0\nBo,2,1";
/// let data = io::ReadOptions::new().id("patient").labels(["rash"]).read_from(text.as_bytes())?;
/// let model = presets::pcc().fit(&data)?;
/// let mut csv = Vec::new();
/// io::write_predictions(&mut csv, &data, model.schema(), &model.try_predict(&data)?)?;
/// assert_eq!(csv, b"patient,rash\nAda,0\nBo,1\n");
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
///
/// # Errors
/// Unless there is a value per row and label. Otherwise as [`write()`].
pub fn write_predictions<'a, T: Copy + Into<f64>>(
    writer: impl Write,
    data: impl Into<Option<&'a MultiLabelData>>,
    schema: &Schema,
    values: &Array2<T>,
) -> Result<()> {
    require_count("predicted labels", schema.nlabels(), values.ncols())?;
    let values = FeatureMatrix::from(values.mapv(T::into)).with_names(known_labels(schema))?;
    write_after_ids(writer, data.into(), values)
}

/// Writes each row's tags as CSV: the ids of `data`, if it is not `None` and has any, and then the columns `tag_1`,
/// `tag_2`, ... If the tags have probabilities, `probability_1` follows `tag_1`, and so on. Text is
/// guarded as [`write_to`] guards it.
///
/// ```
/// use linfa_multilabel::{Tagger, io, presets};
///
/// let text = "day,temp,tags\nMon,-2,snow\nTue,2,rain";
/// let data = io::ReadOptions::new().id("day").tags("tags").read_from(text.as_bytes())?;
/// let tagger = Tagger::new(presets::br().fit(&data)?);
/// let mut csv = Vec::new();
/// io::write_tags(&mut csv, &data, &tagger.top_each(&data, 2)?)?;
/// assert_eq!(csv, b"day,tag_1,tag_2\nMon,snow,rain\nTue,rain,snow\n");
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
///
/// # Errors
/// Unless there is a list per row. Otherwise as [`write()`].
pub fn write_tags<'a>(
    writer: impl Write,
    data: impl Into<Option<&'a MultiLabelData>>,
    tags: &[Vec<Tag>],
) -> Result<()> {
    let longest = tags.iter().map(Vec::len).fold(1, usize::max);
    let has_probabilities = tags.iter().flatten().any(|tag| tag.probability.is_some());
    let columns = (1..=longest).flat_map(|rank| {
        let probability = has_probabilities.then(|| Column::numeric(format!("probability_{rank}")));
        std::iter::once(Column::text(format!("tag_{rank}"), None)).chain(probability)
    });
    let shape = (tags.len(), if has_probabilities { longest } else { 0 });
    let probability = |(row, at): (usize, usize)| tags[row].get(at)?.probability;
    let names = |at: usize| {
        let name = |row: &Vec<Tag>| row.get(at).map_or("", |tag| &tag.name).into();
        tags.iter().map(name).collect()
    };
    let values = Array2::from_shape_fn(shape, |cell| probability(cell).unwrap_or(f64::NAN));
    let values = FeatureMatrix::from(values)
        .with_columns(Columns::new(columns.collect())?.into())?
        .with_texts((0..longest).map(names).collect());
    write_after_ids(writer, data.into(), values)
}

fn write_after_ids(
    writer: impl Write,
    data: Option<&MultiLabelData>,
    values: FeatureMatrix,
) -> Result<()> {
    let nrows = values.nrows();
    require_count(
        "predicted rows",
        data.map_or(nrows, MultiLabelData::nrows),
        nrows,
    )?;
    let table = MultiLabelData {
        ids: data.and_then(|data| data.ids.clone()),
        ..MultiLabelData::new(values, &Array2::<bool>::default((nrows, 0)))?
    };
    write_to(writer, &table, Format::Csv)
}

/// Data that its format is known to hold, so that only the stream can still fail.
enum Checked<'a> {
    Arff(Table<'a>),
    Delimited(Table<'a>, u8),
    Libsvm(&'a MultiLabelData),
}

impl<'a> Checked<'a> {
    fn new(data: &'a MultiLabelData, format: Format) -> Result<Self> {
        require_no_infinity(data)?;
        Ok(match format {
            Format::Arff => Self::Arff(require_no_text(data, "ARFF").and(Table::new(data))?),
            Format::Csv => Self::Delimited(csv::writable(data)?, b','),
            Format::Tsv => Self::Delimited(csv::writable(data)?, b'\t'),
            Format::Libsvm => Self::Libsvm(libsvm::writable(data)?),
            Format::JsonLines | Format::FastText => {
                let what = "JSON Lines and fastText files are only read";
                return Err(Error::unsupported(
                    what,
                    "write the format ARFF, LIBSVM or CSV",
                ));
            }
        })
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
