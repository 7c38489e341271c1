//! Making a model's outputs obey the hierarchy and the exclusive groups of its labels.

use ndarray::{Array2, ArrayView2, ArrayViewMut1};

use super::{Needs, Outputs};
use crate::data::{Schema, Taxonomy};
use crate::error::{Result, require_count};

/// What `outputs` gives, in agreement with any taxonomy of the `schema`. Doing that twice changes nothing.
pub(crate) fn consistent_outputs(
    schema: &Schema,
    needs: Needs,
    outputs: &dyn Fn(Needs) -> Result<Outputs>,
) -> Result<Outputs> {
    let Some(taxonomy) = &schema.taxonomy else {
        return outputs(needs);
    };
    let has_groups = !taxonomy.groups().is_empty();
    let scores = needs.scores || (needs.labels && has_groups);
    let mut all = outputs(Needs { scores, ..needs })?;
    // A user's model may give any shape.
    let tables = [&all.scores, &all.probabilities].into_iter().flatten();
    let shapes =
        Vec::from_iter((tables.map(Array2::dim)).chain(all.labels.iter().map(Array2::dim)));
    for &(nrows, nlabels) in &shapes {
        require_count("rows of outputs", shapes[0].0, nrows)?;
        require_count("outputs per row", schema.nlabels(), nlabels)?;
    }
    let are_the_same = all.scores.is_some() && all.scores == all.probabilities;
    (all.probabilities.iter_mut()).for_each(|it| taxonomy.settle_probabilities(it));
    match are_the_same {
        true => all.scores.clone_from(&all.probabilities),
        false => all
            .scores
            .iter_mut()
            .for_each(|it| taxonomy.raise_parents(it)),
    }
    // The groups change the probabilities, which the links' own scores then do not stand for.
    all.ranking
        .take_if(|_| has_groups && all.probabilities.is_some());
    if let Some(labels) = &mut all.labels {
        taxonomy.settle_labels(labels, all.scores.as_ref().map(Array2::view));
    }
    all.scores.take_if(|_| !needs.scores);
    Ok(all)
}

impl Taxonomy {
    /// Raises each parent's value to its children's. To lower the children's instead loses more of the rare labels.
    pub(crate) fn raise_parents(&self, values: &mut Array2<f64>) {
        for mut row in values.rows_mut() {
            for (child, parent) in self.links().rev() {
                // NaN stays, to be refused.
                if row[child] > row[parent] {
                    row[parent] = row[child];
                }
            }
        }
    }

    /// Lowers each child's value to just under its parents', so that it ranks after them.
    pub(crate) fn rank_parents_first(&self, values: &mut Array2<f64>) {
        for row in values.rows_mut() {
            self.cap_children(row, f64::next_down);
        }
    }

    fn cap_children(&self, mut row: ArrayViewMut1<'_, f64>, cap: fn(f64) -> f64) {
        for (child, parent) in self.links() {
            if row[child] >= row[parent] {
                row[child] = cap(row[parent]);
            }
        }
    }

    /// Makes no child likelier than its parents, and each group add up to at most 1.
    pub(crate) fn settle_probabilities(&self, probabilities: &mut Array2<f64>) {
        /// A group that has been scaled to 1 is not scaled again for its rounding.
        const SLACK: f64 = 1e-12;
        self.raise_parents(probabilities);
        for mut row in probabilities.rows_mut() {
            for group in self.groups() {
                let total: f64 = group.iter().map(|&label| row[label]).sum();
                if total > 1.0 + SLACK {
                    group.iter().for_each(|&label| row[label] /= total);
                }
            }
            self.cap_children(row, |parent| parent);
        }
    }

    /// Adds the parents of each label. Of a group it keeps the label of highest value, or else the first, and drops the
    /// others with their children.
    pub(crate) fn settle_labels(
        &self,
        labels: &mut Array2<bool>,
        values: Option<ArrayView2<'_, f64>>,
    ) {
        for (at, mut row) in labels.rows_mut().into_iter().enumerate() {
            (self.links().rev()).for_each(|(child, parent)| row[parent] |= row[child]);
            let value = |label: usize| values.map_or(0.0, |all| all[[at, label]]);
            for group in self.groups() {
                let present = group.iter().copied().filter(|&label| row[label]);
                let best =
                    present.reduce(|best, it| if value(it) > value(best) { it } else { best });
                group
                    .iter()
                    .for_each(|&label| row[label] = Some(label) == best);
            }
            (self.links()).for_each(|(child, parent)| row[child] &= row[parent]);
        }
    }

    /// Adds to the known labels of a row those that follow from them. The error is a label that they both imply and rule out.
    pub(crate) fn infer_known(
        &self,
        mut known: ArrayViewMut1<'_, Option<bool>>,
    ) -> Result<(), usize> {
        for (child, parent) in self.links().rev() {
            if known[child] == Some(true) && known[parent].replace(true) == Some(false) {
                return Err(parent);
            }
        }
        for group in self.groups() {
            let present = group.iter().copied().find(|&it| known[it] == Some(true));
            for &other in group
                .iter()
                .filter(|&&it| present.is_some_and(|own| own != it))
            {
                if known[other].replace(false) == Some(true) {
                    return Err(other);
                }
            }
        }
        for (child, parent) in self.links() {
            known[child] = known[parent]
                .filter(|&is_present| !is_present)
                .or(known[child]);
        }
        Ok(())
    }

    /// Sets to −∞ the values of the labels that lose to another in a group, and of their children. One threshold on
    /// what is left then predicts what a decision rule does on the whole.
    pub(crate) fn rule_out_losers(&self, values: &mut Array2<f64>) {
        if self.groups().is_empty() {
            return;
        }
        let mut ranked = values.clone();
        self.rank_parents_first(&mut ranked);
        let mut can_win = Array2::from_elem(values.dim(), true);
        self.settle_labels(&mut can_win, Some(ranked.view()));
        values.zip_mut_with(&can_win, |value, &can_win| {
            *value = if can_win { *value } else { f64::NEG_INFINITY }
        });
    }
}
