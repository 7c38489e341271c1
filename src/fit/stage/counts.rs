//! What the second stage learns by counting: each label's rows, and the labels that go with it.

use super::names::Names;
use crate::data::TrainingSet;
use crate::model::StageLabel;
use crate::numeric::{greatest, sorted_set};

const MOST_COMPANIONS: usize = 100;
/// A label's companions are counted as if it had so many more rows, with none.
const EXTRA_ROWS: f64 = 2.0;

/// The labels of `data`, with nothing yet that is learnt on held-out rows. A fold's counts of rows are multiplied
/// by `scale`, to be what all the rows would give.
pub(super) fn stage_labels(data: &TrainingSet<'_>, names: &Names, scale: f32) -> Vec<StageLabel> {
    let (support, sets) = (data.support(), data.labels().label_sets());
    let (mut together, mut labels) = (vec![0.0; data.nlabels()], Vec::new());
    let shares = support.shares(data.counted_rows());
    for label in 0..data.nlabels() {
        let (mut met, mut count, mut sources) = (Vec::new(), 0.0_f32, 0.0);
        for row in data.counted_positives(label) {
            (count, sources) = (count + 1.0, sources + shares[row]);
            for &other in sets[row].iter().filter(|&&other| other != label) {
                met.extend((together[other] == 0.0).then_some(other));
                together[other] += shares[row];
            }
        }
        let mut companions = Vec::new();
        for other in sorted_set(met) {
            let both = std::mem::take(&mut together[other]);
            // A pair that few rows share would tell one row's labels.
            if both > support.least_share() {
                companions.push((other, both / (sources + EXTRA_ROWS)));
            }
        }
        let kept = greatest(
            &Vec::from_iter(companions.iter().map(|it| it.1)),
            MOST_COMPANIONS,
        );
        labels.push(StageLabel {
            log_rows: (scale * count).ln_1p(),
            phrases: names.phrases[label].clone(),
            log_matches: names.log_matches[label],
            companions: (kept
                .iter()
                .map(|&at| (companions[at].0, companions[at].1 as f32)))
            .collect(),
            ..StageLabel::default()
        });
    }
    labels
}
