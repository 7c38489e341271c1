//! Telling whether two machines fitted their shares on the same data, with the same learner.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::SharedLearner;
use crate::data::TrainingSet;
use crate::model::Fingerprint;

pub(super) fn of(data: &TrainingSet<'_>, learner: &SharedLearner) -> Fingerprint {
    let (mut of_data, mut cells) = (DefaultHasher::new(), Vec::new());
    for row in 0..data.nrows() {
        cells.clear();
        cells.push(data.weight(row).to_bits());
        let features = data.records().row(row);
        features.for_each(|(at, value)| cells.extend([at as u64, value.to_bits()]));
        cells.hash(&mut of_data);
    }
    for label in 0..data.nlabels() {
        (data.labels().positives(label), data.labels().known(label)).hash(&mut of_data);
    }
    (data.nfeatures(), data.schema().label_names(), data.groups()).hash(&mut of_data);
    let mut of_learner = DefaultHasher::new();
    let name = format!("{learner:?}");
    (name, &learner.capabilities.settings, learner.batch_size).hash(&mut of_learner);
    Fingerprint {
        data: of_data.finish(),
        learner: of_learner.finish(),
    }
}
