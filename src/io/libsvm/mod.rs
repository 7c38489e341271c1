//! Multi-label LIBSVM, and the Extreme Classification Repository's form of it.

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::Arc;

use super::assemble::Rows;
use super::fault::{Fault, Parsed, refuse};
use super::lines::Lines;
use super::output::{Number, require_no_text, require_no_weights};
use super::plan::unseen_labels;
use super::{Limit, ReadOptions};
use crate::data::{
    Columns, FeatureMatrix, MultiLabelData, Occurring, Schema, numbered_name, require_distinct,
};
use crate::error::{Error, Result, quoted};
use crate::io::plan::known_labels;
use crate::numeric::sort_by_index;
use crate::warning::Warning;

/// The comments that scikit-learn writes, by the first index that they declare.
const BASE_COMMENTS: [&str; 2] = [
    "Column indices are zero-based",
    "Column indices are one-based",
];
/// Precedes the number of labels, which the rows do not show if the last has no positive.
const LABELS_COMMENT: &str = "Number of labels:";

pub(super) fn read(lines: &mut Lines<'_>, options: &ReadOptions) -> Parsed<MultiLabelData> {
    let mut reader = Reader {
        options,
        rows: Rows::new(0, options.limits),
        indices: Indices::default(),
        labels: options.like.as_ref().map(LabelMap::new),
        nlabels: options.nlabels,
        promised: None,
        pairs: Vec::new(),
        empty_lines: 0,
        has_labels: false,
    };
    reader.rows.sparse = true;
    lines.comment = Some('#');
    while lines.advance()? {
        (reader.line(lines)).map_err(|fault| fault.at_line(lines.number()))?;
    }
    reader.finish()
}

struct Reader<'a> {
    options: &'a ReadOptions,
    rows: Rows,
    indices: Indices,
    /// Without training data, a label's number is both its place and its name.
    labels: Option<LabelMap>,
    /// The number of labels that the options or the file declare.
    nlabels: Option<usize>,
    /// The rows that a first line `rows features labels` promises, and that line's number.
    promised: Option<(usize, usize)>,
    pairs: Vec<(usize, f64)>,
    /// The empty lines since the last row or comment. In a file to predict that has no labels, each is a row of zeros.
    empty_lines: usize,
    has_labels: bool,
}

impl Reader<'_> {
    fn line(&mut self, lines: &Lines<'_>) -> Parsed<()> {
        let (text, comment) = lines.text().split_once('#').unwrap_or((lines.text(), ""));
        let at_start = self.rows.len() == 0 && self.promised.is_none();
        // scikit-learn writes a row with no labels and no features as one space.
        if text.trim_ascii().is_empty() && lines.text() != " " {
            if at_start {
                self.comment(comment.trim())?;
            }
            let is_comment = lines.text().contains('#');
            self.empty_lines = if is_comment { 0 } else { self.empty_lines + 1 };
            return Ok(());
        }
        let empty_lines = std::mem::take(&mut self.empty_lines);
        if at_start && let Some(sizes) = three_counts(text) {
            return self.header(sizes, lines.number());
        }
        let after_space = |colon: usize| text[..colon].rfind([' ', '\t']).map_or(0, |at| at + 1);
        let pairs_start = text.find(':').map_or(text.len(), after_space);
        let labels = text[..pairs_start].trim_ascii();
        self.has_labels |= !labels.is_empty();
        if self.options.is_for_prediction() && !self.has_labels {
            (0..empty_lines).try_for_each(|_| self.rows.end_row(None, lines.bytes()))?;
        }
        self.row_labels(labels)?;
        self.row_features(&text[pairs_start..], lines.number())?;
        self.rows.end_row(None, lines.bytes())
    }

    fn comment(&mut self, comment: &str) -> Parsed<()> {
        if let Some(base) = BASE_COMMENTS.iter().position(|known| *known == comment) {
            self.indices.declared_base = Some(base);
        }
        let count = comment.strip_prefix(LABELS_COMMENT);
        if let Some(count) = count.and_then(|count| whole_number(count.trim())) {
            self.options.limits.check(Limit::Labels, count)?;
            self.nlabels.get_or_insert(count);
        }
        Ok(())
    }

    fn header(&mut self, [rows, features, labels]: [usize; 3], line: usize) -> Parsed<()> {
        self.options.limits.check_shape(rows, labels, usize::MAX)?;
        self.options.limits.check(Limit::Features, features)?;
        self.promised = Some((rows, line));
        self.indices.declared_base = Some(0);
        self.indices.declared_width = Some(features);
        self.nlabels.get_or_insert(labels);
        Ok(())
    }

    fn row_labels(&mut self, list: &str) -> Parsed<()> {
        for text in list.split_terminator(',').map(str::trim_ascii) {
            let whole = text.strip_prefix('+').unwrap_or(text);
            let Some(label) = whole_number(whole.strip_suffix(".0").unwrap_or(whole)) else {
                refuse!(
                    "{} is not a label: a row starts with label numbers from 0 up, joined by \
                     commas",
                    quoted(text)
                );
            };
            (self.options.limits).check(Limit::Labels, label.saturating_add(1))?;
            if let Some(count) = self.nlabels.filter(|&count| label >= count) {
                refuse!("label {label} is out of range: there are {count} labels, from 0");
            }
            if !self.options.unlabelled {
                let place = self.labels.as_mut().map_or(label, |it| it.place(label));
                self.rows.set_label(place, Some(true))?;
            }
        }
        Ok(())
    }

    fn row_features(&mut self, text: &str, line: usize) -> Parsed<()> {
        self.pairs.clear();
        let words = text.split_ascii_whitespace();
        for word in words.filter(|word| !word.starts_with("qid:")) {
            self.pairs.push(pair(word)?);
        }
        sort_by_index(&mut self.pairs);
        if let Some(twice) = self.pairs.windows(2).find(|two| two[0].0 == two[1].0) {
            refuse!("the row gives feature {} twice", twice[0].0);
        }
        if let (Some(lowest), Some(highest)) = (self.pairs.first(), self.pairs.last()) {
            self.options.limits.check(Limit::Features, highest.0)?;
            self.indices.observe(lowest.0, highest.0, line);
        }
        for &(index, value) in &self.pairs {
            self.rows.set_feature(index, value);
        }
        Ok(())
    }

    fn finish(mut self) -> Parsed<MultiLabelData> {
        let (options, found) = (self.options, self.rows.len());
        if let Some((rows, line)) = self.promised.filter(|promised| promised.0 != found) {
            let claim =
                (options.limits).check_shape(rows, self.nlabels.unwrap_or(0), self.rows.text);
            claim.map_err(|fault| fault.at_line(line))?;
            let cause = format!("the header promises {rows} rows, but the file has {found}");
            return Err(Fault::new(cause).at_line(line));
        }
        let (base, nfeatures) = self.indices.resolve(options)?;
        options.limits.check(Limit::Features, nfeatures)?;
        let dropped = self.rows.keep_features(base, nfeatures);
        let columns = (options.like.as_ref()).and_then(|schema| schema.columns.clone());
        let nvalues = self.rows.nvalues();

        let nlabels = self.nlabels.filter(|_| !options.unlabelled);
        let nlabels = nlabels.unwrap_or(self.rows.nlabels);
        options.limits.check(Limit::Labels, nlabels)?;
        let label_names = match self.labels {
            Some(map) => {
                require_distinct(map.names.iter().map(String::as_str)).map(|()| map.names)?
            }
            None => (0..nlabels).map(|label| label.to_string()).collect(),
        };
        let unknown = if nlabels == 0 { label_names.len() } else { 0 };
        let absent = Vec::from_iter(0..unknown);
        let mut data = self.rows.finish(nfeatures, columns, label_names, &absent)?;
        if let Some(schema) = &options.like {
            let features = (dropped > 0).then_some(Warning::UnseenFeatures { values: dropped });
            data.warnings.extend(features);
            data.warnings.extend(unseen_labels(&data, schema));
        } else {
            data.features = named(data.features, base, nvalues)?;
        }
        Ok(data)
    }
}

/// Digits as a number, which saturates, so that a limit refuses it.
fn whole_number(text: &str) -> Option<usize> {
    let is_digits = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    is_digits.then(|| text.parse().unwrap_or(usize::MAX))
}

fn three_counts(text: &str) -> Option<[usize; 3]> {
    let counts = text.split_ascii_whitespace().take(4).map(whole_number);
    counts.collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn pair(word: &str) -> Parsed<(usize, f64)> {
    let parts = word.split_once(':');
    match parts.map(|(index, value)| (whole_number(index), value.parse::<f64>())) {
        Some((Some(index), Ok(value))) if !value.is_infinite() => Ok((index, value)),
        Some((Some(index), _)) => {
            let cause = format!("the value in {} is not a finite number", quoted(word));
            Err(Fault::new(cause).in_column(&numbered_name(index)))
        }
        _ => refuse!("expected `index:value`, found {}", quoted(word)),
    }
}

pub(super) fn require_writable(data: &MultiLabelData) -> Result<()> {
    require_no_text(data, "LIBSVM")?;
    require_no_weights(data, "LIBSVM")?;
    data.known_labels()?;
    if data.groups().is_some() {
        let what = "LIBSVM cannot hold groups";
        return Err(Error::unsupported(what, "write ARFF or CSV"));
    }
    if data.nfeatures() == 0 {
        return Err(Error::Empty { what: "features" });
    }
    Ok(())
}

pub(super) fn write(out: &mut impl Write, data: &MultiLabelData) -> io::Result<()> {
    let schema = data.schema();
    let (base, numbers) = (recorded_base(&schema).unwrap_or(1), label_numbers(&schema));
    let nlabels = numbers.iter().max().map_or(0, |highest| highest + 1);
    writeln!(out, "# {}", BASE_COMMENTS[base])?;
    writeln!(out, "# {LABELS_COMMENT} {nlabels}")?;
    let last = data.nfeatures() - 1;
    for (row, labels) in data.labels.label_sets().into_iter().enumerate() {
        for (at, label) in labels.into_iter().enumerate() {
            let number = numbers[label];
            write!(out, "{}{number}", if at == 0 { "" } else { "," })?;
        }
        let mut written = None;
        // Other readers take a file with no index 0 to count from 1, whatever its comments say.
        let first = data.features.row(row).next();
        if base == 0 && row == 0 && first.is_none_or(|(feature, _)| feature > 0) {
            write!(out, " 0:0")?;
            written = Some(0);
        }
        for (feature, value) in data.features.row(row) {
            write!(out, " {}:{}", feature + base, Number(value))?;
            written = Some(feature);
        }
        // An explicit zero gives other readers the width, and keeps them from skipping a row.
        if written.is_none() || (row == 0 && written != Some(last)) {
            write!(out, " {}:0", last + base)?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// How many more features than values a file may have, and still get names. Past that, as with
/// hashed features, the names would take far more memory than the file.
const SPARE_NAMES: usize = 1 << 20;

/// Gives the features their names, which are listed only on demand if few of them occur.
///
/// A file need not say whether it counts features from 0 or 1. So each feature is named after its
/// index, as `#1`, and a model's schema thereby tells how its training file was read.
fn named(x: FeatureMatrix, base: usize, values: usize) -> Parsed<FeatureMatrix> {
    if x.ncols() > values + SPARE_NAMES {
        return Ok(x);
    }
    if Occurring::in_matrix(&x).is_some() {
        let columns = Columns::numbered(base, x.ncols());
        return Ok(x.with_columns(Arc::new(columns))?);
    }
    let numbers = base..base + x.ncols();
    Ok(x.with_names(numbers.map(numbered_name))?)
}

/// The index of the first feature, if the features were named by this reader.
pub(super) fn recorded_base(schema: &Schema) -> Option<usize> {
    if let Some(base) = schema.columns.as_ref()?.first_number() {
        return Some(base);
    }
    let names = schema.feature_names()?;
    let counts_from =
        |&base: &usize| (names.iter().zip(base..)).all(|(name, at)| *name == numbered_name(at));
    [1, 0].into_iter().find(counts_from)
}

/// Each label's number in a file: its name if it came from LIBSVM, since labels may have been
/// dropped since, and otherwise its position.
pub(super) fn label_numbers(schema: &Schema) -> Vec<usize> {
    let from_libsvm = schema.columns.is_none() || recorded_base(schema).is_some();
    let number = |name: &String| {
        let number: u32 = name.parse().ok()?;
        (number.to_string() == *name).then_some(number as usize)
    };
    let names = schema.label_names().filter(|_| from_libsvm);
    let numbers = names.and_then(|names| names.iter().map(number).collect());
    numbers.unwrap_or_else(|| (0..schema.nlabels).collect())
}

/// What a file shows of how it counts its features.
#[derive(Default)]
pub(super) struct Indices {
    pub(super) declared_base: Option<usize>,
    pub(super) declared_width: Option<usize>,
    /// The first line with an index 0.
    zero: Option<usize>,
    /// The highest index, and the first line with it.
    highest: Option<(usize, usize)>,
}

impl Indices {
    pub(super) fn observe(&mut self, lowest: usize, highest: usize, line: usize) {
        if lowest == 0 {
            self.zero.get_or_insert(line);
        }
        if self.highest.is_none_or(|(known, _)| highest > known) {
            self.highest = Some((highest, line));
        }
    }

    /// The index of the first feature, and the number of features.
    pub(super) fn resolve(&self, options: &ReadOptions) -> Parsed<(usize, usize)> {
        let shown = self.declared_base.or(self.zero.map(|_| 0));
        let base = match (options.index_base, &options.like) {
            (Some(base), _) => base,
            (None, Some(schema)) => self.base_like(schema, shown)?,
            (None, None) => shown.unwrap_or(1),
        };
        // Only the caller can ask for index 0 to be dropped, as a feature that training lacked.
        let drops_zero = options.index_base.is_some() && options.like.is_some();
        if let Some(line) = self.zero.filter(|_| base == 1 && !drops_zero) {
            let cause =
                "feature index 0, but the indices count from 1: see the option `index_base`";
            return Err(Fault::new(cause).at_line(line));
        }
        let (highest, line) = self.highest.unwrap_or_default();
        let needed = self.highest.map_or(0, |_| highest.saturating_add(1) - base);
        let width = options.nfeatures.or(self.declared_width).unwrap_or(needed);
        if needed > width {
            let cause =
                format!("feature {highest} is out of range: there are {width}, from index {base}");
            return Err(Fault::new(cause).at_line(line));
        }
        Ok((base, options.like.as_ref().map_or(width, Schema::nfeatures)))
    }

    fn base_like(&self, schema: &Schema, shown: Option<usize>) -> Parsed<usize> {
        match (recorded_base(schema), shown) {
            (Some(trained), Some(shown)) if trained != shown => Err(Fault::new(format!(
                "this file counts its features from {shown}, but the training file was read as \
                 counting from {trained}. Set the option `index_base` to {trained} if an index \
                 means the same in both, or to {shown} if they are one apart"
            ))
            .at_line(self.zero.unwrap_or(1))),
            (Some(base), _) | (None, Some(base)) => Ok(base),
            (None, None) if self.highest.is_none_or(|(at, _)| at == schema.nfeatures) => Ok(1),
            (None, None) => refuse!(
                "neither this file nor the training data shows whether features count from 0 or \
                 1: set the option `index_base`"
            ),
        }
    }
}

/// The place of each label number among the training data's labels, which new labels follow.
pub(super) struct LabelMap {
    places: HashMap<usize, usize>,
    pub(super) names: Vec<String>,
}

impl LabelMap {
    pub(super) fn new(schema: &Schema) -> Self {
        Self {
            places: label_numbers(schema).into_iter().zip(0..).collect(),
            names: known_labels(schema),
        }
    }

    pub(super) fn place(&mut self, label: usize) -> usize {
        *self.places.entry(label).or_insert_with(|| {
            self.names.push(label.to_string());
            self.names.len() - 1
        })
    }
}
