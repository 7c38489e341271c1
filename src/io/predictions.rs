//! Writing a model's predictions as CSV, each after its row's id.

use std::borrow::Cow;
use std::io::Write;

use ndarray::Array2;

use super::csv::{RecordWriter, guarded};
use super::fault::Fault;
use super::output::Number;
use super::plan::known_labels;
use crate::data::{Features, MultiLabelData, Schema};
use crate::error::{Result, require_count};
use crate::model::tagger::Tag;
use crate::parallel::rows_per_block;

/// Writes a model's predictions or probabilities as CSV: the ids of `data`, if it is not `None` and has
/// any, and then a column for each label of `schema`. If a label has the name of the ids' column, that gets a `_`.
/// Text is guarded as [`write_to`](super::write_to) guards it.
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
/// Unless there is a value per row and label. If the writer fails.
pub fn write_predictions<'a, T: Copy + Into<f64>>(
    mut writer: impl Write,
    data: impl Into<Option<&'a MultiLabelData>>,
    schema: &Schema,
    values: &Array2<T>,
) -> Result<()> {
    let header = known_labels(schema);
    let mut out = PredictionWriter::new(&mut writer, data.into(), header, values.nrows())?;
    out.put_values(values)?;
    out.finish()
}

/// As [`write_predictions`], but it asks `predict` for a block of rows at a time, so it suits thousands of labels.
///
/// ```
/// use linfa_multilabel::{MultiLabelModel, io, presets};
///
/// let data = io::ReadOptions::new().labels(["rash"]).read_from("dose,rash\n-2,0\n2,1".as_bytes())?;
/// let model = presets::pcc().fit(&data)?;
/// let mut csv = Vec::new();
/// io::stream_predictions(&mut csv, &data, model.schema(), |rows| model.try_predict(rows))?;
/// assert_eq!(csv, b"rash\n0\n1\n");
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
///
/// # Errors
/// As [`write_predictions`], and those of `predict`. The earlier blocks have then been written.
pub fn stream_predictions<T: Copy + Into<f64>>(
    mut writer: impl Write,
    data: &MultiLabelData,
    schema: &Schema,
    mut predict: impl FnMut(&Features<'_>) -> Result<Array2<T>>,
) -> Result<()> {
    let mut out =
        PredictionWriter::new(&mut writer, Some(data), known_labels(schema), data.nrows())?;
    for rows in Vec::from_iter(0..data.nrows()).chunks(rows_per_block(schema.nlabels())) {
        let values = predict(&data.records().select_rows(rows)?)?;
        require_count("predicted rows", rows.len(), values.nrows())?;
        out.put_values(&values)?;
    }
    out.finish()
}

/// Writes each row's tags as CSV: the ids of `data`, if it is not `None` and has any, and then the columns `tag_1`,
/// `tag_2`, ... If the tags have probabilities, `probability_1` follows `tag_1`, and so on. Text is
/// guarded as [`write_to`](super::write_to) guards it.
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
/// Unless there is a list per row. If the writer fails.
pub fn write_tags<'a>(
    mut writer: impl Write,
    data: impl Into<Option<&'a MultiLabelData>>,
    tags: &[Vec<Tag>],
) -> Result<()> {
    let longest = tags.iter().map(Vec::len).fold(1, usize::max);
    let has_probabilities = tags.iter().flatten().any(|tag| tag.probability.is_some());
    let mut header = Vec::new();
    for rank in 1..=longest {
        header.push(format!("tag_{rank}"));
        header.extend(has_probabilities.then(|| format!("probability_{rank}")));
    }
    let mut out = PredictionWriter::new(&mut writer, data.into(), header, tags.len())?;
    for row in tags {
        let mut cells = out.start_row()?;
        for tag in (0..longest).map(|rank| row.get(rank)) {
            cells.push(tag.map_or("".into(), |tag| guarded(&tag.name).into()));
            let probability = tag.and_then(|tag| tag.probability);
            cells.extend(has_probabilities.then(|| probability.map_or("".into(), number)));
        }
        out.put(&cells)?;
    }
    out.finish()
}

fn number(value: f64) -> Cow<'static, str> {
    match value {
        0.0 => "0".into(),
        1.0 => "1".into(),
        _ if value.is_nan() => "".into(),
        _ => Number(value).to_string().into(),
    }
}

struct PredictionWriter<'a> {
    writer: RecordWriter<'a>,
    /// It waits for the first row, so that nothing is written if predicting fails.
    header: Vec<Cow<'static, str>>,
    /// The number of columns, apart from the ids.
    width: usize,
    ids: std::slice::Iter<'a, String>,
}

impl<'a> PredictionWriter<'a> {
    fn new(
        writer: &'a mut dyn Write,
        data: Option<&'a MultiLabelData>,
        mut header: Vec<String>,
        nrows: usize,
    ) -> Result<Self> {
        require_count("predicted rows", data.map_or(nrows, |it| it.nrows()), nrows)?;
        let (width, ids) = (header.len(), data.and_then(|data| data.rows.ids.as_ref()));
        if let Some(ids) = ids {
            let mut name = String::from(ids.column.as_deref().unwrap_or("id"));
            while header.contains(&name) {
                name.push('_');
            }
            header.insert(0, name);
        }
        Ok(Self {
            writer: RecordWriter::new(writer, b',', csv::QuoteStyle::Necessary),
            header: header.iter().map(|name| guarded(name).into()).collect(),
            width,
            ids: ids.map_or(&[][..], |ids| &ids.values).iter(),
        })
    }

    fn put_values<T: Copy + Into<f64>>(&mut self, values: &Array2<T>) -> Result<()> {
        require_count("predicted labels", self.width, values.ncols())?;
        for row in values.outer_iter() {
            let mut cells = self.start_row()?;
            cells.extend(row.iter().map(|&value| number(value.into())));
            self.put(&cells)?;
        }
        Ok(())
    }

    /// Writes the header if that is still due, and gives the next row's id, if there are ids.
    fn start_row(&mut self) -> Result<Vec<Cow<'static, str>>> {
        let header = std::mem::take(&mut self.header);
        if !header.is_empty() {
            self.put(&header)?;
        }
        Ok(Vec::from_iter(self.ids.next().map(|id| guarded(id).into())))
    }

    fn put(&mut self, cells: &[Cow<'_, str>]) -> Result<()> {
        Ok(self.writer.put(cells).map_err(Fault::from)?)
    }

    fn finish(mut self) -> Result<()> {
        // Without rows, the header is still due.
        self.start_row()?;
        Ok(self.writer.0.flush().map_err(Fault::from)?)
    }
}
