//! Multi-label LIBSVM, and the Extreme Classification Repository's form of it.

mod numbering;

use std::io::{self, Write};

use numbering::{Indices, LabelMap, label_numbers, recorded_base};

use super::assemble::Rows;
use super::fault::{Fault, Parsed, refuse};
use super::lines::Lines;
use super::output::{Number, require_no_text, require_no_weights};
use super::plan::unseen_labels;
use super::{Limit, ReadOptions};
use crate::data::{MultiLabelData, numbered_name, require_distinct};
use crate::error::{Error, Result, quoted};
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
            data.features = numbering::named(data.features, base, nvalues)?;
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
