//! Keeping some of a data set's labels, and the rows that still have one.

use std::cmp::Reverse;

use super::MultiLabelData;
use crate::error::{Error, Result, require_at_least, require_index};

impl MultiLabelData {
    /// Copies the data with only the given labels, in the given order.
    ///
    /// # Errors
    /// If a label is out of range, or a named one is repeated.
    pub fn select_labels(&self, labels: &[usize]) -> Result<Self> {
        labels
            .iter()
            .try_for_each(|&label| require_index("label", label, self.nlabels()))?;
        let selected = Self {
            labels: self.labels.select_labels(labels),
            label_names: None,
            ..self.clone()
        };
        match self.label_names() {
            Some(names) => selected.with_label_names(labels.iter().map(|&label| &names[label])),
            None => Ok(selected),
        }
    }

    /// Keeps the `count` labels with the most positive rows, in their present order.
    ///
    /// Ties go to the earlier label, and a `count` above the number of labels keeps all. The CCnet
    /// tables use `top_labels(10)`. Liu and Tsang's `_10` data sets follow it with
    /// [`Self::drop_unlabelled`].
    ///
    /// ```
    /// use linfa_multilabel::{MultiLabelData, ndarray::array};
    ///
    /// let y = array![[0, 1, 1], [1, 0, 0], [0, 1, 1]];
    /// let data = MultiLabelData::new(array![[1.0], [2.0], [3.0]], &y)?;
    /// let top = data.top_labels(2)?.drop_unlabelled()?;
    /// assert_eq!(top.records().to_dense(), array![[1.0], [3.0]]);
    /// # Ok::<(), linfa_multilabel::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `count` is 0.
    pub fn top_labels(&self, count: usize) -> Result<Self> {
        require_at_least("top_labels", count, 1)?;
        let mut labels: Vec<usize> = (0..self.nlabels()).collect();
        labels.sort_by_key(|&label| Reverse(self.labels.positives(label).len()));
        labels.truncate(count);
        labels.sort_unstable();
        self.select_labels(&labels)
    }

    /// Drops the rows in which no label is known to be positive.
    ///
    /// # Errors
    /// If no row is left.
    pub fn drop_unlabelled(&self) -> Result<Self> {
        let sets = self.labels.label_sets();
        let labelled = |&row: &usize| !sets[row].is_empty();
        let rows: Vec<usize> = (0..self.nrows()).filter(labelled).collect();
        if rows.is_empty() {
            let what = "rows with a positive label";
            return Err(Error::Empty { what });
        }
        self.select_rows(&rows)
    }
}
