//! The odds ratios and q-values, as a caller reads them.

use ndarray::Array2;

use crate::data::TrainingSet;
use crate::error::Named;
use crate::study::analysis::stand_ins::StandIns;
use crate::study::analysis::study::Study;
use crate::warning::Warning;

/// Which features go with which labels: odds ratios with 95% intervals, and a q-value for every feature and label.
/// It prints as a table per label.
///
/// A model's own weights are shrunk, so each label is refitted on its link's features, in their own units, by
/// logistic regression with Firth's correction. It is not adjusted for other labels unless you
/// [ask](super::OddsParams::adjust_for). A feature that was selected for its large effect tends to overstate it, so the estimate and
/// the interval are conditional on that selection. Groups, weights, unknown labels and kept features are allowed for.
/// `docs/studies.md` has the methods, and the coverage that they were measured to have.
///
/// Where no valid interval can be given, as for the terms of a text, there are no ratios, and the
/// [`notes`](Self::notes) say why.
///
/// ```
/// use linfa_multilabel::{analysis::OddsRatios, synthetic::CcnetData, *};
///
/// let data = CcnetData::new(300).generate()?;
/// let odds = OddsRatios::new(&presets::short_list().fit(&data)?, &data)?;
/// let first = &odds.labels[0].features[0];
/// assert!(first.interval.0 < 1.0_f64.exp() && 1.0_f64.exp() < first.interval.1);
/// assert!(first.q_value.unwrap() < 0.001);
/// println!("{odds}");
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct OddsRatios {
    /// In the model's label order.
    pub labels: Vec<LabelOdds>,
    /// The features that have q-values: all that vary and are not barred.
    pub tested: Vec<Named>,
    /// A row for each of [`tested`](Self::tested), and a column for each label. Of the pairs whose q-value is at most q,
    /// about that share is expected to be false. It is 1 for a pair that cannot be tested, such as a reference level.
    /// A feature and its copies, as in other units, share one test.
    pub q_values: Array2<f64>,
    /// For those listed features that have any.
    pub stand_ins: Vec<StandIns>,
    /// Why there are no ratios or no q-values, or whose they are if not the model's.
    pub notes: Vec<String>,
    /// The features of any label's regression, ascending.
    pub(crate) listed: Vec<Named>,
    pub(crate) source: Source,
    /// The [`rare_features`], which are printed last.
    pub(super) warnings: Vec<Warning>,
}

/// One label's part of the [`OddsRatios`]. Counts are of the rows that have some weight. It prints as a table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LabelOdds {
    /// The label. If it is constant, it has no ratios.
    pub label: Named,
    /// The rows in which it is known, and so are the labels that it is adjusted for.
    pub rows: usize,
    /// Those that have it.
    pub events: usize,
    /// The ratios of its listed features, in the features' order.
    pub features: Vec<OddsRatio>,
    /// Those of the other features whose q-value for this label is at most 0.1. Each is adjusted for the listed ones,
    /// and for its own correlates, as its test is.
    pub unlisted: Vec<OddsRatio>,
    /// Those of the labels that it is [adjusted for](super::OddsParams::adjust_for).
    pub parents: Vec<OddsRatio>,
    /// What a reader should know: too few events, and inputs that have no ratio.
    pub notes: Vec<String>,
}

/// How one input multiplies a label's odds, with the label's other inputs held fixed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct OddsRatio {
    /// The feature, or the other label.
    pub input: Named,
    /// The rise in the input that the ratio is for. It is 1, or for a feature whose standard
    /// deviation is under 0.03 or over 3,000, a power of ten near that.
    pub per: f64,
    /// What is compared, in words: "per 1", or "male vs female".
    pub contrast: String,
    /// The odds ratio, corrected for selection.
    pub ratio: f64,
    /// Its 95% interval, corrected for selection.
    pub interval: (f64, f64),
    /// Firth's estimate, as if the feature had been named beforehand.
    pub uncorrected_ratio: f64,
    /// Wald's 95% interval around that.
    pub uncorrected_interval: (f64, f64),
    /// The pair's entry in [`OddsRatios::q_values`], if it has one. Another label has none.
    pub q_value: Option<f64>,
    /// Of the label's rows, those in which the input is 1 if it is always 0 or 1, and else those in
    /// which it is recorded.
    pub rows: usize,
    /// Those of them that have the label.
    pub events: usize,
    /// Of the label's rows, those in which the input is missing, and was filled in.
    pub missing: usize,
    /// Whether all or none of the rows on one side of the comparison have the label. The size of the ratio then comes
    /// from Firth's correction, and not from the data.
    pub has_zero_cell: bool,
    /// A rise that makes inputs comparable: 1 for 0 and 1, and else a round number near the
    /// standard deviation.
    pub(crate) usual_rise: f64,
    /// Whether too few rows differ in the input for a file to show it.
    pub(crate) is_rare: bool,
}

/// Whose features the ratios are of, for a report's methods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    /// The model's, which these rows did not choose.
    Unselected,
    /// The model's, which these rows chose.
    Selected,
    /// Those of a short list, since the model has too many.
    ShortList,
}

impl OddsRatios {
    pub(super) fn empty(study: &Study<'_>) -> Self {
        Self {
            labels: Vec::new(),
            tested: Vec::new(),
            q_values: Array2::zeros((0, study.data.nlabels())),
            stand_ins: Vec::new(),
            notes: Vec::new(),
            listed: Vec::new(),
            source: Source::Unselected,
            warnings: Vec::new(),
        }
    }

    /// Only the labels' counts, and the `reason` why.
    pub(super) fn none(study: &Study<'_>, reason: String) -> Self {
        let label = |label: usize| {
            let (rows, events) = LabelOdds::counts(&study.data, label);
            LabelOdds::new(study.schema.label(label), rows, events)
        };
        Self {
            labels: (0..study.data.nlabels()).map(label).collect(),
            notes: vec![reason],
            ..Self::empty(study)
        }
    }

    #[cfg(any(feature = "io", feature = "plot"))]
    pub(crate) fn stand_ins_of(&self, feature: &Named) -> Option<&StandIns> {
        self.stand_ins.iter().find(|it| it.feature == *feature)
    }
}

impl LabelOdds {
    pub(super) fn new(label: Named, rows: usize, events: usize) -> Self {
        Self {
            label,
            rows,
            events,
            features: Vec::new(),
            unlisted: Vec::new(),
            parents: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// The rows in which `label` is known, and its events.
    pub(crate) fn counts(data: &TrainingSet<'_>, label: usize) -> (usize, usize) {
        let positives = data.labels().positives(label).iter();
        let events = positives.filter(|&&row| data.weight(row) > 0.0).count();
        (data.known_rows(label).count(), events)
    }

    pub(super) fn add_notes(&mut self, aliased: &[String]) {
        /// The usual rule of thumb is ten, and under five the estimates are unreliable.
        const EVENTS_PER_INPUT: usize = 5;
        let count = self.features.len() + self.parents.len();
        let fewer = self.events.min(self.rows - self.events);
        if fewer < EVENTS_PER_INPUT * count {
            self.notes.push(format!(
                "Only {fewer} rows have the rarer outcome, for {count} inputs, so these ratios are imprecise."
            ));
        }
        if !aliased.is_empty() {
            let names = aliased.join(", ");
            self.notes.push(format!(
                "These inputs have no ratio, since they are constant or fixed by the others: {names}."
            ));
        }
    }

    /// The form in which a file shows it.
    #[cfg(any(feature = "io", feature = "plot"))]
    pub(crate) fn without_rare_inputs(&self) -> Self {
        let mut odds = self.clone();
        let rare = self
            .features
            .iter()
            .chain(&self.parents)
            .filter(|it| it.is_rare);
        let names = Vec::from_iter(rare.map(|it| it.input.to_string())).join(", ");
        if !names.is_empty() {
            odds.notes.push(format!(
                "These inputs are adjusted for but not shown, since too few rows have them: {names}."
            ));
        }
        for ratios in [&mut odds.features, &mut odds.unlisted, &mut odds.parents] {
            ratios.retain(|ratio| !ratio.is_rare);
        }
        odds
    }
}
