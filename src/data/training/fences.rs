//! Learning a [`Profile`], and fencing a training set's outliers for the self-tuning presets.

use std::sync::Arc;

use super::outliers::OutlierFeature;
use super::vectors::{VectorSpan, VectorSpans};
use super::{Outliers, Terms, TrainingSet, checks, coarsened};
use crate::data::{Fence, Profile, Schema};
use crate::error::Result;
use crate::numeric::sort_values;
use crate::warning::Warning;

/// Beyond this many features, those that are mostly 0 are measured from 0, as terms are.
const MOST_MEANS: usize = 500;
/// A fence is at least this many ranges of the usual values from their mean, and under twice as many.
const FENCE_IN_RANGES: f64 = 8.0;
/// An outlier that may be a true measurement becomes a value this many deviations from the mean.
const CLIP_IN_DEVIATIONS: f64 = 4.0;
/// Outliers with no more different values than this are codes or typing errors, which say nothing of the true value.
const MOST_CODES: usize = 2;

impl TrainingSet<'_> {
    /// The data with each outlier brought back among its feature's usual values. The schema then does the same
    /// to new rows, if the data has been vectorised.
    pub(crate) fn fenced(&self) -> Result<Self> {
        if self.fenced_cells.is_some() {
            return Ok(self.clone());
        }
        let (narrowed, mut data) = (self.narrowed(), self.clone());
        let (outliers, terms) = (Outliers::of(&narrowed), Terms::of(narrowed.schema()));
        let outlier = (outliers.features.iter()).filter(|it| !terms.contains(it.feature));
        let fences = Vec::from_iter(outlier.filter_map(|outlier| fence(&narrowed, outlier)));
        if !fences.is_empty() {
            let profile = Profile {
                fences,
                ..Profile::default()
            };
            data = self.with_records(profile.fenced(self.records().clone()))?;
            data.learn_profile(profile.fences);
        }
        data.schema.record("fenced", &true);
        data.fenced_cells = Some(checks::extreme_values(&narrowed).into());
        Ok(data)
    }

    /// Keeps the fences, the means and the recipe of a fitted model that has these features, since its links were fitted by those.
    pub(crate) fn fenced_as(&self, model: &Schema) -> Result<Self> {
        let mut data = self.with_records(model.fenced(self.records().clone()))?;
        (data.schema.profile, data.fenced_cells) = (model.profile.clone(), Some([].into()));
        data.schema.recipe = model.recipe.clone();
        Ok(data)
    }

    /// A warning for the worst of the outliers that [`Self::fenced`] has dealt with.
    pub(crate) fn fenced_cells(&self) -> &[Warning] {
        self.fenced_cells.as_deref().unwrap_or_default()
    }

    pub(super) fn learn_profile(&mut self, fences: Vec<Fence>) {
        let narrowed = self.narrowed();
        let declared = |it: &VectorSpan| {
            let feature = |at| narrowed.schema().declared_feature(at);
            Some(feature(it.features.start)?..feature(it.features.end - 1)? + 1)
        };
        let profile = Profile {
            means: means(&narrowed),
            fences,
            vectors: VectorSpans::of(&narrowed)
                .0
                .iter()
                .filter_map(declared)
                .collect(),
        };
        self.schema.profile = (profile != Profile::default()).then(|| Arc::new(profile));
    }
}

fn fence(data: &TrainingSet<'_>, outlier: &OutlierFeature) -> Option<Fence> {
    let (usual, support) = (&outlier.usual, data.support());
    let cell = |row| data.records().get(row, outlier.feature);
    let mut values = Vec::from_iter(outlier.rows.iter().copied().map(cell));
    sort_values(&mut values);
    values.dedup();
    // The sizes are rounded to powers of two, so that they reveal no training value.
    let reach = FENCE_IN_RANGES * coarsened(usual.range());
    let clip = coarsened(CLIP_IN_DEVIATIONS * usual.deviation).min(reach);
    let is_shared = usual.count >= support.least;
    let step = coarsened(usual.range()) / if is_shared { 1024.0 } else { 1.0 };
    let centre = (usual.mean / step).round() * step;
    // Counts must stay whole numbers, by which `auto` knows to try TF-IDF.
    let are_whole = data.counted_rows().all(|row| cell(row).fract() == 0.0);
    let stand_in = |side: f64| {
        let beyond = values.iter().filter(|&&it| side * (it - centre) > 0.0);
        let value = centre + side * clip * f64::from(beyond.count() > MOST_CODES);
        let value = if are_whole { value.round() } else { value };
        value.max(centre - reach).min(centre + reach)
    };
    let limits = [centre - reach, centre + reach];
    (limits[0].is_finite() && limits[1].is_finite()).then_some(Fence {
        feature: data.schema().declared_feature(outlier.feature)?,
        limits,
        stand_ins: [-1.0, 1.0].map(stand_in),
    })
}

/// Sums over one feature's cells that are not 0.
#[derive(Clone, Copy, Default)]
struct Sums {
    /// Each cell times its row's share of the weight.
    values: f64,
    /// The share of the weight in which the feature is missing.
    missing: f64,
    /// At most the number of sources that have a value.
    sources: f64,
    rows: usize,
}

fn means(data: &TrainingSet<'_>) -> Vec<(usize, f64)> {
    let terms = Terms::of(data.schema());
    let features = Vec::from_iter((0..data.nfeatures()).filter(|&it| !terms.contains(it)));
    if features.is_empty() {
        return Vec::new();
    }
    let (support, total) = (data.support(), data.total_weight());
    let source_shares = support.shares(data.counted_rows());
    let mut sums = vec![Sums::default(); data.nfeatures()];
    for row in data.counted_rows() {
        let (share, source_share) = (data.weight(row) / total, source_shares[row]);
        data.records().row(row).for_each(|(feature, value)| {
            let sums = &mut sums[feature];
            sums.rows += 1;
            if value.is_nan() {
                sums.missing += share;
            } else {
                sums.values += share * value;
                sums.sources += source_share;
            }
        });
    }
    let least_rows = usize::from(features.len() > MOST_MEANS) * data.counted_rows().count() / 2;
    let is_private = !support.is_waived() && data.has_support();
    let mut means = Vec::new();
    for feature in features {
        let sums = sums[feature];
        let mean = sums.values / (1.0 - sums.missing);
        if sums.rows >= least_rows && mean.is_finite() && mean != 0.0 {
            let is_rare = is_private && sums.sources < support.least_share();
            let mean = if is_rare { coarsened(mean) } else { mean };
            means.extend(data.schema().declared_feature(feature).map(|it| (it, mean)));
        }
    }
    means.shrink_to_fit();
    means
}
