//! Multi-label LIBSVM, and the Extreme Classification Repository's form of it.

mod comments;
mod numbering;
mod write;

use comments::{BASE_COMMENTS, LABELS_COMMENT};
use numbering::{Indices, LabelMap};
pub(super) use write::{writable, write};

use super::assemble::{Layout, Rows};
use super::fault::{Fault, Parsed, refuse};
use super::lines::Lines;
use super::plan::unseen_labels;
use super::{Limit, ReadOptions};
use crate::data::{MultiLabelData, numbered_name};
use crate::error::quoted;
use crate::warning::Warning;

pub(super) fn read(lines: &mut Lines<'_>, options: &ReadOptions) -> Parsed<MultiLabelData> {
    let mut reader = Reader::new(options);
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
    labels: LabelMap,
    /// The number of labels that the options or the file declare.
    nlabels: Option<usize>,
    /// The rows that a first line `rows features labels` promises, and that line's number.
    promised: Option<(usize, usize)>,
    pairs: Vec<(usize, f64)>,
    /// The empty lines since the last row or comment. In a file to predict that has no labels, each is a row of zeros.
    empty_lines: usize,
    has_labels: bool,
}

impl<'a> Reader<'a> {
    fn new(options: &'a ReadOptions) -> Self {
        let mut rows = Rows::new(0, options.limits);
        rows.sparse = true;
        Self {
            options,
            rows,
            indices: Indices::default(),
            labels: LabelMap::new(options.like.as_ref()),
            nlabels: options.nlabels,
            promised: None,
            pairs: Vec::new(),
            empty_lines: 0,
            has_labels: false,
        }
    }

    fn line(&mut self, lines: &Lines<'_>) -> Parsed<()> {
        let (text, comment) = lines.text().split_once('#').unwrap_or((lines.text(), ""));
        let at_start = self.rows.len() == 0 && self.promised.is_none();
        // scikit-learn writes a row with no labels and no features as one space.
        if text.trim_ascii().is_empty() && lines.text() != " " {
            self.empty_lines = if lines.text().contains('#') {
                0
            } else {
                self.empty_lines + 1
            };
            return if at_start {
                self.comment(comment.trim())
            } else {
                Ok(())
            };
        }
        let empty_lines = std::mem::take(&mut self.empty_lines);
        if at_start && let Some(sizes) = three_counts(text) {
            return self.header(sizes, lines.number());
        }
        let first_colon = text.find(':');
        let pairs_start = first_colon.map_or(text.len(), |colon| {
            text[..colon]
                .rfind([' ', '\t'])
                .map_or(0, |space| space + 1)
        });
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
                self.rows.set_label(self.labels.place(label), Some(true))?;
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
        self.pairs.sort_unstable_by_key(|pair| pair.0);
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
        let label_names = self.labels.into_names(nlabels)?;
        let unknown = if nlabels == 0 { label_names.len() } else { 0 };
        let mut data = self.rows.finish(Layout {
            nfeatures,
            columns,
            label_names,
            absent_labels: (0..unknown).collect(),
        })?;
        if let Some(schema) = &options.like {
            let features = (dropped > 0).then_some(Warning::UnseenFeatures { values: dropped });
            data.warnings = features
                .into_iter()
                .chain(unseen_labels(&data, schema))
                .collect();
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
