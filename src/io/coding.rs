//! Turning the cells of an ARFF or CSV table into features, labels, ids and groups.

use super::ambiguity::settle_blanks;
use super::assemble::{Rows, push};
use super::fault::{Fault, Parsed, refuse};
use super::names::Names;
use super::plan::{Plan, unseen_labels};
use crate::data::coding::units::Notation;
use crate::data::{Found, MultiLabelData, RowNames, Target, truth_of_word};
use crate::error::quoted;
use crate::warning::Warning;

/// The number that a label's word or initial stands for.
pub(super) fn label_word(text: &str) -> Option<f64> {
    match text {
        "t" | "T" | "y" | "Y" => Some(1.0),
        "f" | "F" | "n" | "N" => Some(0.0),
        // REDCap exports its checkboxes so.
        _ if text.eq_ignore_ascii_case("checked") => Some(1.0),
        _ if text.eq_ignore_ascii_case("unchecked") => Some(0.0),
        _ => truth_of_word(text).map(f64::from),
    }
}

/// Reads label values, and refuses -1 beside 0, where it could as well mean unknown.
#[derive(Default)]
pub(super) struct LabelStyle {
    negative: Option<f64>,
}

impl LabelStyle {
    /// `number` is what `text` stands for, if it stands for one.
    pub(super) fn truth(&mut self, text: &str, number: Option<f64>) -> Parsed<bool> {
        match number {
            Some(1.0) => Ok(true),
            Some(number @ (0.0 | -1.0)) if *self.negative.get_or_insert(number) == number => {
                Ok(false)
            }
            Some(0.0 | -1.0) => refuse!(
                "the label value is {}, so the labels hold both 0 and -1: write absent labels \
                 one way, or if -1 means unknown, say so with the option `unknown_label`",
                if text.is_empty() {
                    "blank, which counts as 0".into()
                } else {
                    quoted(text)
                }
            ),
            None if text.contains(['[', ',', ';', '|']) => refuse!(
                "{} is not a label value: if this column lists tags, use the option `tags`, and else say what it \
                 means with `true_label`, `false_label` or `label_threshold`",
                quoted(text)
            ),
            Some(_) => refuse!(
                "{} is not a label value: if the labels are scores, votes or counts, set the option \
                 `label_threshold`. If they are codes, name them in `true_label`, `false_label` or `unknown_label`",
                quoted(text)
            ),
            None => refuse!(
                "{} is not a label value: use 0/1, true/false, yes/no, or only x and blank, or say what it \
                 means with the option `true_label`, `false_label` or `unknown_label`",
                quoted(text)
            ),
        }
    }
}

/// Collects a table's cells, row by row, as its [`Plan`] says.
pub(super) struct TableCoder<'a> {
    names: &'a Names<'a>,
    plan: &'a Plan,
    /// One for each feature column.
    pub(super) targets: Vec<Target<'a>>,
    /// For each of those, the first category that it lacks, and the rows that have such a one.
    unseen: Vec<Option<(String, Vec<usize>)>>,
    /// The ids and the groups.
    row_names: [Vec<String>; 2],
    pub(super) rows: Rows,
}

impl<'a> TableCoder<'a> {
    pub(super) fn new(names: &'a Names<'a>, plan: &'a Plan) -> Self {
        let mut targets = Vec::new();
        for (column, start) in plan.columns.with_starts() {
            let mut target = Target::new(column, start);
            target.is_exact |= names.options.exact_spelling;
            targets.push(target);
        }
        Self {
            names,
            plan,
            unseen: vec![None; targets.len()],
            targets,
            row_names: Default::default(),
            rows: Rows::new(plan.label_names.len(), names.options.limits),
        }
    }

    /// Takes the id or the group in the file's column `position`. A row may be read more than once.
    pub(super) fn put_row_name(&mut self, position: usize, text: Option<&str>) -> Parsed<()> {
        if text.is_none() && self.plan.id_and_groups[1] == Some(position) {
            refuse!(
                "the row has no group: give it one, of its own if it belongs with no other row"
            );
        }
        for (values, column) in self.row_names.iter_mut().zip(self.plan.id_and_groups) {
            if column == Some(position) {
                values.truncate(self.rows.len());
                push(values, text.unwrap_or_default().into())?;
            }
        }
        Ok(())
    }

    pub(super) fn put_missing(&mut self, column: usize) -> Parsed<()> {
        self.targets[column].put_missing(|feature, value| self.rows.set_feature(feature, value));
        Ok(())
    }

    /// Codes a cell of a feature column, as [`Target::put_text`] does, and refuses an infinite number.
    #[inline]
    pub(super) fn put_text(
        &mut self,
        column: usize,
        text: &str,
        notation: Notation,
        number: impl FnOnce() -> Option<f64>,
    ) -> Parsed<()> {
        let mut stored = 0.0;
        let found = self.targets[column].put_text(text, notation, number, |feature, value| {
            stored = value;
            self.rows.set_feature(feature, value);
        });
        match found.map_err(Fault::new)? {
            Found::Known => {}
            Found::Refused => refuse!(
                "the training data lacks the category {}, and coded this column as one feature, \
                 which has no room for another: correct the value, or mark it as missing",
                quoted(text)
            ),
            Found::Unseen => {
                let (_, rows) = self.unseen[column].get_or_insert_with(|| (text.into(), vec![]));
                // A row may be read twice.
                if rows.last() != Some(&self.rows.len()) {
                    rows.push(self.rows.len());
                }
            }
        }
        require_finite(text, stored)
    }

    /// Makes the data set, with the warnings that every kind of table can have.
    pub(super) fn finish(self) -> Parsed<MultiLabelData> {
        let (plan, options) = (self.plan, self.names.options);
        let has_unknown_cells = self.rows.has_unknown_cells();
        let (columns, labels) = (Some(plan.columns.clone()), plan.label_names.clone());
        let (rows, width) = (self.rows, plan.columns.width());
        let mut data = rows.finish(width, columns, labels, &plan.absent_labels)?;
        let named = |position: Option<usize>, values: Vec<String>| {
            Some(RowNames {
                column: Some(self.names.list[position?].into()),
                values: values.into(),
            })
        };
        let [ids, groups] = self.row_names;
        data.rows.ids = named(plan.id_and_groups[0], ids);
        data.rows.group_names = named(plan.id_and_groups[1], groups);
        if has_unknown_cells {
            settle_blanks(&mut data, options)?;
        }
        if let Some(schema) = &options.like {
            for (target, unseen) in self.targets.iter().zip(self.unseen) {
                data.warnings
                    .extend(unseen.map(|(first, rows)| Warning::UnseenCategories {
                        column: target.column.name().into(),
                        first,
                        rows: rows.len(),
                    }));
            }
            data.warnings.extend(unseen_labels(&data, schema));
        }
        Ok(data)
    }
}

#[inline]
pub(super) fn require_finite(text: &str, value: f64) -> Parsed<()> {
    if value.is_infinite() {
        refuse!("{} is not a finite number", quoted(text));
    }
    Ok(())
}
