//! Reshaping data that a file gave in another form: a row for each label, or an id among the features.

use std::collections::HashSet;
use std::sync::Arc;

use super::matrix::duplicates::{coincide_by_chance, first_copies};
use super::{Columns, Groups, LabelColumn, LabelStore, MultiLabelData, RowNames};
use crate::error::{Error, Result, quoted};

impl MultiLabelData {
    /// A row that has the features of an earlier one and another label, if the data seems to have a row for each label.
    pub(crate) fn row_of_further_label(&self) -> Option<usize> {
        /// Fewer such rows may be duplicates that were labelled differently.
        const ONE_IN: usize = 10;
        // Every read asks this, and most files show by their counts alone that some row has two labels.
        let positives = (0..self.nlabels()).map(|label| self.labels.positives(label).len());
        if positives.sum::<usize>() > self.nrows() {
            return None;
        }
        let sets = self.labels.label_sets();
        if sets.iter().any(|set| set.len() > 1) {
            return None;
        }
        let firsts = first_copies(&self.features)?;
        let has_same_id = |row: usize| self.ids().is_some_and(|ids| ids[row] == ids[firsts[row]]);
        let is_chance = coincide_by_chance(&self.features, &firsts);
        // Such a file gives no label of a row twice, as copies would.
        let (mut further, mut seen) = (Vec::new(), HashSet::new());
        for (row, &first) in firsts.iter().enumerate() {
            let differs =
                sets[row] != sets[first] && !sets[row].is_empty() && !sets[first].is_empty();
            if seen.insert((first, &sets[row])) && differs && (!is_chance || has_same_id(row)) {
                further.push(row);
            }
        }
        let copies = self.nrows() - seen.len();
        (further.len() > copies.max(1) && ONE_IN * further.len() >= self.nrows())
            .then(|| further[0])
    }

    /// Makes one row, with all their labels, of the rows that share an id. If none do, it goes by the features.
    pub(crate) fn merged_rows(&self) -> Result<Self> {
        let firsts = first_copies(&self.features).unwrap_or_else(|| (0..self.nrows()).collect());
        let by_id = self.rows.ids.as_ref().map(RowNames::groups);
        let by_id = by_id.filter(|it| it.count < self.nrows());
        // The rows of different groups are different people's.
        let group = |row: usize| self.groups().map(|all| &all[row]);
        let merged = by_id
            .unwrap_or_else(|| Groups::new((0..self.nrows()).map(|row| (firsts[row], group(row)))));
        let members = merged.gather(0..self.nrows());
        for rows in &members {
            if let Some(row) = rows.iter().find(|&&row| firsts[row] != firsts[rows[0]]) {
                let id = quoted(self.ids().map_or("", |ids| &ids[*row]));
                let what = format!(
                    "rows {} and {row} (from 0) share the id {id}, but differ in a feature",
                    rows[0]
                );
                return Err(Error::unsupported(
                    what,
                    "leave that column out with the option `ignore`, or do not merge",
                ));
            }
        }
        let column = |label: usize| {
            let positives = self.labels.positives(label).iter();
            let positives = positives.map(|&row| merged.of_row[row]).collect();
            let is_known = |known: &[bool]| {
                let any_known = |rows: &Vec<usize>| rows.iter().any(|&row| known[row]);
                members.iter().map(any_known).collect()
            };
            LabelColumn::of_rows(positives, self.labels.known(label).map(is_known))
        };
        let mut data = self.select_rows(&Vec::from_iter(members.iter().map(|rows| rows[0])))?;
        data.labels = LabelStore::new(members.len(), (0..self.nlabels()).map(column).collect());
        Ok(data)
    }

    /// Takes a column out of the features. Its cells become the ids, unless there are some.
    pub(crate) fn take_as_id(&mut self, name: &str) -> Result<()> {
        let Some(given) = self.features.coding().cloned() else {
            return Ok(());
        };
        if let Some((column, start)) = given.with_starts().find(|it| it.0.name() == name) {
            let id = |row| (column.decode(self.features.stored_row(row), start)).to_text();
            let values = (0..self.nrows()).map(id).collect();
            self.rows.ids.get_or_insert(RowNames {
                column: Some(name.into()),
                values,
            });
        }
        let mut others = given.list().to_vec();
        others.retain(|column| column.name() != name);
        let others = Arc::new(Columns::new(others)?);
        self.features = self.features.recoded(&given, &others)?;
        Ok(())
    }

    /// Makes these labels absent wherever they are unknown.
    pub(crate) fn take_unknown_as_absent(&mut self, labels: &[usize]) {
        let column = |label: usize| {
            let is_kept = labels.binary_search(&label).is_err();
            let known = self.labels.known(label).filter(|_| is_kept);
            LabelColumn::new(self.labels.positives(label).into(), known.map(Arc::from))
        };
        self.labels = LabelStore::new(self.nrows(), (0..self.nlabels()).map(column).collect());
    }
}
