//! One label's odds ratios, from Firth's regression on its listed features.

use super::display::significant;
use super::gaps::{Gaps, PooledEvidence};
use super::q_values::{FINDING, Tests};
use super::ratios::{LabelOdds, OddsRatio};
use super::truncated::Truncated;
use crate::data::Moments;
use crate::error::Result;
use crate::learner::tuning::firth;
use crate::numeric::normal::NORMAL_95;
use crate::numeric::rows::Target;
use crate::study::analysis::dependence::{Dependence, DesignEffect};
use crate::study::analysis::stand_ins::{MOST_INPUTS, StandIns};
use crate::study::analysis::study::{Input, Study};
use crate::study::selection::short_list::Design;

/// What the ratios of the listed features are corrected for.
pub(super) enum Correction {
    /// These rows did not choose them.
    None,
    Pooled(PooledEvidence),
    /// Each link took the features whose statistics passed its penalty.
    Lasso,
    /// A feature had to beat the strongest one that was left out.
    Ranked,
}

pub(super) struct Refit<'a> {
    pub(super) study: &'a Study<'a>,
    pub(super) design: &'a Design<'a>,
    pub(super) tests: Option<&'a Tests>,
    pub(super) correction: &'a Correction,
    pub(super) stand_ins: &'a [StandIns],
    /// The labels to adjust for.
    pub(super) beside: &'a [usize],
}

/// One label, in the rows that count for it.
struct Outcome {
    label: usize,
    target: Target,
    values: Vec<bool>,
    rows: Vec<usize>,
}

/// A coefficient, before any correction for selection.
#[derive(Clone, Copy)]
struct Coefficient {
    value: f64,
    /// With the design effect.
    error: f64,
    effect: DesignEffect,
}

/// One regression's features, without the reference levels, and then the other labels.
struct Regression {
    features: Vec<usize>,
    references: Vec<usize>,
    inputs: Vec<Input>,
    /// `None` for an input that the others determine.
    coefficients: Vec<Option<Coefficient>>,
}

impl Refit<'_> {
    pub(super) fn label(&self, label: usize, features: &[usize]) -> Result<LabelOdds> {
        self.design.data.observer().poll()?;
        let target = self.design.target(label, self.beside);
        let outcome = Outcome {
            values: target.signs.iter().map(|&sign| sign > 0.0).collect(),
            rows: (0..target.weights.len())
                .filter(|&row| target.weights[row] > 0.0)
                .collect(),
            label,
            target,
        };
        let events = outcome
            .rows
            .iter()
            .filter(|&&row| outcome.values[row])
            .count();
        let mut odds = LabelOdds::new(self.study.schema.label(label), outcome.rows.len(), events);
        if events == 0 || events == odds.rows {
            return Ok(odds);
        }
        if features.len() > MOST_INPUTS {
            let count = features.len();
            odds.notes.push(format!(
                "It has no odds ratios, since {count} features are too many for one regression. Select at most {MOST_INPUTS}."
            ));
            return Ok(odds);
        }
        let Some(regression) = self.regress(&outcome, features) else {
            let note = "It has no odds ratios, since their regression did not converge. Select fewer features.";
            odds.notes.push(note.into());
            return Ok(odds);
        };
        let mut aliased = Vec::new();
        for (at, input) in regression.inputs.iter().enumerate() {
            let gaps = |feature, it| self.gaps(&outcome, feature, &regression, it);
            match self.ratio(&outcome, &regression, at, gaps) {
                Some(ratio) if at < regression.features.len() => odds.features.push(ratio),
                Some(ratio) => odds.parents.push(ratio),
                None => aliased.push(input.name.to_string()),
            }
        }
        odds.add_notes(&aliased);
        if let Some(tests) = self.tests {
            odds.unlisted = self.unlisted_findings(&outcome, features, tests)?;
        }
        Ok(odds)
    }

    /// Each is added to the listed features with the neighbours of its test. Its q-value is what selected it.
    fn unlisted_findings(
        &self,
        outcome: &Outcome,
        listed: &[usize],
        tests: &Tests,
    ) -> Result<Vec<OddsRatio>> {
        let mut ratios = Vec::new();
        for at in tests.besides(listed) {
            self.design.data.observer().poll()?;
            let feature = tests.features[at];
            let neighbours = (tests.neighbours[at].iter()).filter(|it| !listed.contains(it));
            let features = listed.iter().chain([&feature]).chain(neighbours);
            if tests.q_values[[at, outcome.label]] <= FINDING
                && let Some(regression) = self.regress(outcome, &Vec::from_iter(features.copied()))
                && let Some(at) = regression.features.iter().position(|&it| it == feature)
            {
                let gaps = |_, it: Coefficient| Some(Gaps::at(it.z(), tests.critical));
                ratios.extend(self.ratio(outcome, &regression, at, gaps));
            }
        }
        Ok(ratios)
    }

    fn regress(&self, outcome: &Outcome, features: &[usize]) -> Option<Regression> {
        let (study, design) = (self.study, self.design);
        let references = study.references(features);
        let features = Vec::from_iter(
            features
                .iter()
                .copied()
                .filter(|it| !references.contains(it)),
        );
        let others = self.beside.iter().filter(|&&it| it != outcome.label);
        let inputs = features.iter().map(|&it| study.feature(it));
        let inputs = Vec::from_iter(inputs.chain(others.map(|&it| study.label(it))));
        let columns = Vec::from_iter(inputs.iter().map(|input| &*input.values));
        let fit = firth::fit(&columns, &outcome.values, &outcome.target.weights)?;
        let groups = design.groups.as_ref();
        let dependence =
            Dependence::new(&outcome.target, &fit.probabilities, &design.counts, groups);
        let coefficient = |at: usize| {
            let (value, error) = fit.estimates[at]?;
            let effect = (dependence.as_ref()).map_or(DesignEffect::NONE, |it| {
                it.design_effect(&fit.influences(at))
            });
            let error = error * effect.widening();
            Some(Coefficient {
                value,
                error,
                effect,
            })
        };
        Some(Regression {
            coefficients: (0..inputs.len()).map(coefficient).collect(),
            features,
            references,
            inputs,
        })
    }

    /// `None` if the feature was not selected.
    fn gaps(
        &self,
        outcome: &Outcome,
        feature: usize,
        regression: &Regression,
        coefficient: Coefficient,
    ) -> Option<Gaps> {
        let (label, z) = (outcome.label, coefficient.z());
        let nrows: f64 = outcome.target.weights.iter().sum();
        // BIC's threshold, or about the largest statistic that chance gives among the candidates.
        let of_candidates = (2.0 * (self.design.data.nfeatures() as f64).ln()).sqrt() - 0.5;
        let by_chance = nrows.max(1.0).ln().sqrt().max(of_candidates);
        match self.correction {
            _ if self.design.control.is_kept(feature) => None,
            Correction::None => None,
            Correction::Pooled(evidence) => {
                let link = self.design.labels.binary_search(&label).ok()?;
                let reference = self.reference(feature, regression);
                evidence.gaps(
                    (link, feature),
                    reference,
                    (z, coefficient.effect.widening()),
                )
            }
            Correction::Lasso => {
                let penalty = self.study.lasso_penalty(label).unwrap_or(0.0);
                let prevalence = self.design.data.prevalence(label);
                let by_penalty = penalty * (nrows / (prevalence * (1.0 - prevalence))).sqrt();
                Some(Gaps::near(z, by_chance.max(by_penalty)))
            }
            Correction::Ranked => {
                let listed = [&regression.features[..], &regression.references].concat();
                let left_out = self.tests.iter().flat_map(|tests| {
                    let statistics = tests.features.iter().zip(tests.statistics.column(label));
                    statistics.filter(|it| !listed.contains(it.0))
                });
                Some(Gaps::near(
                    z,
                    left_out.fold(by_chance, |most, it| most.max(it.1.abs())),
                ))
            }
        }
    }

    fn reference(&self, feature: usize, regression: &Regression) -> Option<usize> {
        (regression.references.iter().copied()).find(|&it| self.study.are_siblings(it, feature))
    }

    /// That of the input `at` a place in the regression.
    fn ratio(
        &self,
        outcome: &Outcome,
        regression: &Regression,
        at: usize,
        gaps: impl Fn(usize, Coefficient) -> Option<Gaps>,
    ) -> Option<OddsRatio> {
        /// Keeps a ratio finite and above 0.
        const LARGEST_LOG: f64 = 700.0;
        const ONE_SIDED_95: f64 = 1.644_853_626_951_472_2;
        let (coefficient, input) = (regression.coefficients[at]?, &regression.inputs[at]);
        let (feature, z) = (regression.features.get(at).copied(), coefficient.z());
        let (mut estimate, mut low, mut high) = (z, z - NORMAL_95, z + NORMAL_95);
        if let Some(gaps) = feature.and_then(|feature| gaps(feature, coefficient)) {
            if !gaps.for_interval.is_empty() {
                // At the gap's very edge the conditional interval shrinks to nearly 0, which is wrong if the gap
                // is a little off. With Wald's one-sided bounds it holds 95% even if there was no gap.
                let conditional = Truncated::new(z, gaps.for_interval).interval();
                (low, high) = (
                    conditional[0].min(z - ONE_SIDED_95),
                    conditional[1].max(z + ONE_SIDED_95),
                );
            }
            if !gaps.for_estimate.is_empty() {
                estimate = Truncated::new(z, gaps.for_estimate)
                    .estimate()
                    .clamp(low, high);
            }
        }
        let q_value = feature.and_then(|it| self.tests?.q_value(it, outcome.label));
        let has_stand_in =
            feature.is_some() && self.stand_ins.iter().any(|it| it.feature == input.name);
        if has_stand_in && q_value.is_none_or(|q_value| q_value > FINDING) {
            // The whole effect may be the stand-in's.
            (low, high) = (low.min(0.0), high.max(0.0));
        }
        let all_rows = Vec::from_iter(self.design.data.counted_rows());
        let is_flag = input.is_flag(&all_rows);
        let (per, usual_rise) = if is_flag {
            (1.0, 1.0)
        } else {
            rises(input, &self.design.counts)
        };
        let ratio = |z: f64| {
            (z * coefficient.error * per)
                .clamp(-LARGEST_LOG, LARGEST_LOG)
                .exp()
        };
        let recorded = || {
            outcome
                .rows
                .iter()
                .copied()
                .filter(|&row| input.recorded[row])
        };
        let counted = || recorded().filter(|&row| !is_flag || input.values[row] == 1.0);
        // The other listed levels of its column are in neither side of the comparison.
        let is_sibling = |it: &(&usize, &Input)| {
            feature.is_some_and(|own| own != *it.0 && self.study.are_siblings(own, *it.0))
        };
        let siblings = Vec::from_iter(
            regression
                .features
                .iter()
                .zip(&regression.inputs)
                .filter(is_sibling),
        );
        let compared = recorded().filter(|&row| siblings.iter().all(|it| it.1.values[row] == 0.0));
        let contrast = feature.and_then(|it| self.comparison(it, self.reference(it, regression)));
        Some(OddsRatio {
            input: input.name.clone(),
            contrast: contrast.unwrap_or_else(|| match is_flag {
                true => "1 vs 0".into(),
                false => format!("per {}", significant(per, 1)),
            }),
            ratio: ratio(estimate),
            interval: (ratio(low), ratio(high)),
            uncorrected_ratio: ratio(z),
            uncorrected_interval: (ratio(z - NORMAL_95), ratio(z + NORMAL_95)),
            q_value,
            rows: counted().count(),
            events: counted().filter(|&row| outcome.values[row]).count(),
            missing: outcome.rows.len() - recorded().count(),
            has_zero_cell: separates(compared.map(|row| (input.values[row], outcome.values[row]))),
            is_rare: self.study.is_rare(input, &outcome.rows),
            per,
            usual_rise,
        })
    }

    /// The two categories that a categorical feature's ratio compares.
    fn comparison(&self, feature: usize, reference: Option<usize>) -> Option<String> {
        let (column, level) = self.study.column(feature)?;
        let levels = column.categories()?;
        if column.width() == 1 {
            return Some(format!("{} vs {}", levels.get(1)?, levels[0]));
        }
        let reference = reference.and_then(|it| self.study.column(it));
        let other = reference.map_or("unlisted levels", |it| &levels[it.1]);
        Some(format!("{} vs {other}", levels[level]))
    }
}

impl Coefficient {
    fn z(self) -> f64 {
        self.value / self.error
    }
}

/// [`OddsRatio::per`], and a round number near the standard deviation that is whole if the values are.
fn rises(input: &Input, weights: &[f64]) -> (f64, f64) {
    let deviation = Moments::of_column(&input.values, weights).deviation;
    let decade = format!("1e{}", deviation.log10().floor())
        .parse()
        .unwrap_or(1.0);
    let digit = [5.0, 2.0]
        .into_iter()
        .find(|digit| digit * decade <= deviation);
    let mut cells = input.values.iter().zip(&input.recorded);
    let are_whole = cells.all(|(value, &recorded)| !recorded || value.fract() == 0.0);
    let per = if (0.03..=3000.0).contains(&deviation) {
        1.0
    } else {
        decade
    };
    (
        per,
        (digit.unwrap_or(1.0) * decade).max(f64::from(are_whole)),
    )
}

/// Whether the values with and without the label share at most a boundary. For a flag, that is a zero in its 2×2 table.
fn separates(cells: impl Iterator<Item = (f64, bool)>) -> bool {
    let (mut least, mut most) = ([f64::INFINITY; 2], [f64::NEG_INFINITY; 2]);
    for (value, has_label) in cells {
        let class = usize::from(has_label);
        (least[class], most[class]) = (least[class].min(value), most[class].max(value));
    }
    most[0] <= least[1] || most[1] <= least[0]
}
