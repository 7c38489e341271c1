//! One label's odds ratios, from Firth's regression on its listed features.

use super::q_values::{FINDING, Tests};
use super::ratios::{LabelOdds, OddsRatio, per_rise};
use super::selective::{Gaps, PooledEvidence};
use crate::data::Moments;
use crate::data::coding::units::Unit;
use crate::error::Result;
use crate::numeric::{NORMAL_95, Target};
use crate::study::analysis::dependence::{Coefficient, regress};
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
    pub(super) parents: &'a [usize],
}

/// One label's regression.
struct FirthFit<'a> {
    label: usize,
    target: &'a Target,
    /// Those that count for the label.
    rows: &'a [usize],
    /// Without the `references`, which are the levels that the others are compared with.
    features: Vec<usize>,
    references: Vec<usize>,
    /// The `features`, and then the other labels.
    inputs: Vec<Input>,
    /// `None` for an input that the others determine.
    coefficients: Vec<Option<Coefficient>>,
}

impl Refit<'_> {
    pub(super) fn label(&self, label: usize, listed: &[usize]) -> Result<LabelOdds> {
        self.design.data.observer().poll()?;
        let target = self.design.target(label, self.parents);
        let rows = Vec::from_iter((0..target.weights.len()).filter(|&it| target.weights[it] > 0.0));
        let events = rows.iter().filter(|&&row| target.signs[row] > 0.0).count();
        let mut odds = LabelOdds::new(self.study.schema.label(label), rows.len(), events);
        if events == 0 || events == odds.rows {
            return Ok(odds);
        }
        if listed.len() > MOST_INPUTS {
            let count = listed.len();
            odds.notes.push(format!(
                "It has no odds ratios, since {count} features are too many for one regression. Select at most {MOST_INPUTS}."
            ));
            return Ok(odds);
        }
        let Some(fit) = self.fit(label, &target, &rows, listed.to_vec()) else {
            let note = "It has no odds ratios, since their regression did not converge. Select fewer features.";
            odds.notes.push(note.into());
            return Ok(odds);
        };
        let mut aliased = Vec::new();
        for (at, input) in fit.inputs.iter().enumerate() {
            match self.ratio(&fit, at, self.gaps(&fit, at).unwrap_or_default()) {
                Some(ratio) if at < fit.features.len() => odds.features.push(ratio),
                Some(ratio) => odds.parents.push(ratio),
                None => aliased.push(input.name.to_string()),
            }
        }
        odds.add_notes(&aliased);
        let Some(tests) = self.tests else {
            return Ok(odds);
        };
        // An unlisted finding joins the listed features with the neighbours of its test. Its q-value selected it.
        for at in tests.besides(listed) {
            self.design.data.observer().poll()?;
            let mut features = [listed, &[tests.features[at]]].concat();
            let neighbours = tests.neighbours[at].iter();
            features.extend(neighbours.filter(|it| !listed.contains(it)));
            if tests.q_values[[at, label]] <= FINDING
                && let Some(fit) = self.fit(label, &target, &rows, features)
                && let Some(at) = fit.features.iter().position(|&it| it == tests.features[at])
                && let Some(coefficient) = fit.coefficients[at]
            {
                let gaps = Gaps::at(coefficient.value / coefficient.error, tests.critical);
                odds.unlisted.extend(self.ratio(&fit, at, gaps));
            }
        }
        Ok(odds)
    }

    fn fit<'a>(
        &self,
        label: usize,
        target: &'a Target,
        rows: &'a [usize],
        mut features: Vec<usize>,
    ) -> Option<FirthFit<'a>> {
        let (study, design) = (self.study, self.design);
        let references = study.references(&features);
        features.retain(|it| !references.contains(it));
        let mut inputs = Vec::from_iter(features.iter().map(|&it| study.feature(it)));
        let others = self.parents.iter().filter(|&&it| it != label);
        inputs.extend(others.map(|&it| study.label(it)));
        let columns = Vec::from_iter(inputs.iter().map(|input| &*input.values));
        Some(FirthFit {
            coefficients: regress(&columns, target, &design.counts, design.groups.as_ref())?,
            label,
            target,
            rows,
            features,
            references,
            inputs,
        })
    }

    /// Those of the input `at` a place in the regression, or `None` if it was not selected.
    fn gaps(&self, fit: &FirthFit<'_>, at: usize) -> Option<Gaps> {
        let (feature, coefficient) = (*fit.features.get(at)?, fit.coefficients[at]?);
        let (label, z) = (fit.label, coefficient.value / coefficient.error);
        let nrows: f64 = fit.target.weights.iter().sum();
        // BIC's threshold, or about the largest statistic that chance gives among the candidates.
        let of_candidates = (2.0 * (self.design.data.nfeatures() as f64).ln()).sqrt() - 0.5;
        let mut threshold = nrows.max(1.0).ln().sqrt().max(of_candidates);
        match self.correction {
            _ if self.design.control.is_kept(feature) => return None,
            Correction::None => return None,
            Correction::Pooled(evidence) => {
                let link = self.design.labels.binary_search(&label).ok()?;
                let reference = self.reference(feature, fit);
                return evidence.gaps((link, feature), reference, (z, coefficient.widening));
            }
            Correction::Lasso => {
                let penalty = self.study.lasso_penalty(label).unwrap_or(0.0);
                let prevalence = self.design.data.prevalence(label);
                let by_penalty = penalty * (nrows / (prevalence * (1.0 - prevalence))).sqrt();
                threshold = threshold.max(by_penalty);
            }
            Correction::Ranked => {
                if let Some(tests) = self.tests {
                    for (at, other) in tests.features.iter().enumerate() {
                        if !fit.features.contains(other) && !fit.references.contains(other) {
                            threshold = threshold.max(tests.statistics[[at, label]].abs());
                        }
                    }
                }
            }
        }
        Some(Gaps::near(z, threshold))
    }

    fn reference(&self, feature: usize, fit: &FirthFit<'_>) -> Option<usize> {
        (fit.references.iter().copied()).find(|&it| self.study.are_siblings(it, feature))
    }

    /// That of the input `at` a place in the regression.
    fn ratio(&self, fit: &FirthFit<'_>, at: usize, gaps: Gaps) -> Option<OddsRatio> {
        /// Keeps a ratio finite and above 0.
        const LARGEST: f64 = 700.0;
        let (Coefficient { value, error, .. }, input) = (fit.coefficients[at]?, &fit.inputs[at]);
        let (feature, z) = (fit.features.get(at).copied(), value / error);
        let [estimate, mut low, mut high] = gaps.corrected(z);
        let q_value = feature.and_then(|it| self.tests?.q_value(it, fit.label));
        let has_stand_in =
            feature.is_some() && self.stand_ins.iter().any(|it| it.feature == input.name);
        if has_stand_in && q_value.is_none_or(|q_value| q_value > FINDING) {
            // The whole effect may be the stand-in's.
            (low, high) = (low.min(0.0), high.max(0.0));
        }
        let is_flag = input.is_flag(&self.study.rows);
        let (per, usual_rise) = match is_flag {
            true => (1.0, 1.0),
            false => rises(input, &self.design.counts),
        };
        let ratio = |z: f64| (z * error * per).clamp(-LARGEST, LARGEST).exp();
        // The rows of its column's other listed levels are on neither side of the comparison.
        let mut siblings = Vec::from_iter(fit.features.iter().zip(&fit.inputs));
        siblings.retain(|it| {
            feature.is_some_and(|own| own != *it.0 && self.study.are_siblings(own, *it.0))
        });
        let (mut rows, mut events, mut missing) = (0, 0, fit.rows.len());
        // The range of the compared values, without the label and with it.
        let (mut least, mut most) = ([f64::INFINITY; 2], [f64::NEG_INFINITY; 2]);
        for &row in fit.rows.iter().filter(|&&row| input.recorded[row]) {
            let (value, class) = (input.values[row], usize::from(fit.target.signs[row] > 0.0));
            missing -= 1;
            if !is_flag || value == 1.0 {
                (rows, events) = (rows + 1, events + class);
            }
            if siblings.iter().all(|it| it.1.values[row] == 0.0) {
                (least[class], most[class]) = (least[class].min(value), most[class].max(value));
            }
        }
        let unit = feature.map_or(&Unit::Plain, |it| self.study.unit(it));
        let contrast = feature.and_then(|it| self.comparison(it, self.reference(it, fit)));
        Some(OddsRatio {
            input: input.name.clone(),
            contrast: contrast.unwrap_or_else(|| match is_flag {
                true => "1 vs 0".into(),
                false => per_rise(per, unit),
            }),
            ratio: ratio(estimate),
            interval: (ratio(low), ratio(high)),
            uncorrected_ratio: ratio(z),
            uncorrected_interval: (ratio(z - NORMAL_95), ratio(z + NORMAL_95)),
            q_value,
            rows,
            events,
            missing,
            // The ranges share at most a boundary. For a flag, that is a zero in its 2×2 table.
            has_zero_cell: most[0] <= least[1] || most[1] <= least[0],
            is_rare: self.study.is_rare(input, fit.rows),
            per,
            usual_rise,
            unit: unit.clone(),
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

/// [`OddsRatio::per`], and a round number near the standard deviation that is whole if the values are.
fn rises(input: &Input, weights: &[f64]) -> (f64, f64) {
    let deviation = Moments::of_column(&input.values, weights).deviation;
    let decade = format!("1e{}", deviation.log10().floor());
    let decade = decade.parse().unwrap_or(1.0);
    let digit = [5.0, 2.0].into_iter().find(|it| it * decade <= deviation);
    let mut cells = input.values.iter().zip(&input.recorded);
    let are_whole = cells.all(|(value, &recorded)| !recorded || value.fract() == 0.0);
    let usual_rise = (digit.unwrap_or(1.0) * decade).max(f64::from(are_whole));
    match deviation {
        0.03..=3000.0 => (1.0, usual_rise),
        _ => (decade, usual_rise),
    }
}
