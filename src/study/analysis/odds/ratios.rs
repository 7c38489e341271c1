//! The odds ratios and q-values, as a caller reads them and as tables of text.

use std::fmt::{self, Display};

use ndarray::Array2;

use crate::data::TrainingSet;
use crate::data::coding::units::Unit;
use crate::error::Named;
use crate::study::analysis::report::plain_name;
use crate::study::analysis::stand_ins::StandIns;
use crate::study::analysis::study::Study;
use crate::text_table::Table;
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
    pub(crate) stand_ins: Vec<StandIns>,
    /// Why there are no ratios or no q-values, or whose they are if not the model's.
    pub notes: Vec<String>,
    /// The features of any label's regression, ascending.
    pub(crate) listed: Vec<Named>,
    pub(crate) source: Source,
    /// The [`rare_features`](crate::analysis::rare_features), which are printed last.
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
    /// What is compared, in words: "per 1", "per 1 kg", or "male vs female".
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
    pub(crate) unit: Unit,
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
    /// Only the labels' counts, and the `notes` that say why.
    pub(super) fn none(study: &Study<'_>, notes: Vec<String>) -> Self {
        let label = |label: usize| {
            let (rows, events) = LabelOdds::counts(&study.data, label);
            LabelOdds::new(study.schema.label(label), rows, events)
        };
        Self {
            labels: (0..study.data.nlabels()).map(label).collect(),
            tested: Vec::new(),
            q_values: Array2::zeros((0, study.data.nlabels())),
            stand_ins: Vec::new(),
            notes,
            listed: Vec::new(),
            source: Source::Unselected,
            warnings: Vec::new(),
        }
    }

    #[cfg(any(feature = "io", feature = "plot"))]
    pub(crate) fn stand_ins_of(&self, feature: &Named) -> Option<&StandIns> {
        self.stand_ins.iter().find(|it| it.feature == *feature)
    }
}

impl LabelOdds {
    pub(crate) const ZERO_CELL: &str = "† All or none of the rows on one side of this comparison have the label, so the data does not fix the ratio's size.";

    /// Every ratio, under a name that tells its kind.
    pub(crate) fn ratios(&self) -> Vec<(String, &OddsRatio)> {
        let mut all = Vec::new();
        for (ratios, kind, mark) in [
            (&self.features, "feature", ""),
            (&self.unlisted, "feature", " (unlisted)"),
            (&self.parents, "label", " (label)"),
        ] {
            for ratio in ratios {
                all.push((plain_name(&ratio.input, kind) + mark, ratio));
            }
        }
        all
    }

    /// What the mark of a zero cell means, if some ratio has it.
    pub(crate) fn footnote(&self) -> Option<&'static str> {
        (self.ratios().iter().any(|it| it.1.has_zero_cell)).then_some(Self::ZERO_CELL)
    }

    pub(crate) fn table(&self) -> Table {
        let mut table = Table::default();
        let titles = [
            "contrast",
            "odds ratio",
            "95% interval",
            "q-value",
            "rows",
            "events",
            "missing",
        ];
        table.push("input", titles);
        for (name, it) in self.ratios() {
            let [ratio, interval] = it.figures(it.per);
            let counts = [it.rows, it.events, it.missing].map(|count| count.to_string());
            let cells = [it.contrast.clone(), ratio, interval, it.q_figure()];
            table.push(name, cells.into_iter().chain(counts));
        }
        table
    }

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
        let mut rare = Vec::from_iter(self.features.iter().chain(&self.parents));
        rare.retain(|it| it.is_rare);
        let names = Vec::from_iter(rare.iter().map(|it| it.input.to_string())).join(", ");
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

/// As in "per 10", "per 1 day" or "per 5 kg".
pub(super) fn per_rise(rise: f64, unit: &Unit) -> String {
    let (amount, noun) = match unit {
        Unit::Plain => return format!("per {}", significant(rise, 1)),
        Unit::Named(name) if &**name == "%" => (100.0 * rise, "percentage point"),
        Unit::Named(name) => return format!("per {} {name}", significant(rise, 1)),
        Unit::Date { .. } => (rise, "day"),
        Unit::Time => (rise, "hour"),
    };
    match significant(amount, 1) {
        amount if amount == "1" => format!("per 1 {noun}"),
        amount => format!("per {amount} {noun}s"),
    }
}

impl OddsRatio {
    /// The ratio for a `rise` in the input, with the mark of a zero cell, and its interval. They have two decimals, or as
    /// many as a narrow interval needs.
    pub(crate) fn figures(&self, rise: f64) -> [String; 2] {
        let values =
            [self.ratio, self.interval.0, self.interval.1].map(|it| it.powf(rise / self.per));
        let decimals = (2.0 - (values[2] - values[1]).log10()).clamp(2.0, 6.0) as usize;
        let [ratio, low, high] = values.map(|value| match value {
            0.1..10.0 => format!("{value:.decimals$}"),
            _ => significant(value, 2),
        });
        [
            ratio + if self.has_zero_cell { "†" } else { "" },
            format!("{low} to {high}"),
        ]
    }

    /// As in "per 10", for the [`Self::usual_rise`]. `None` if the ratio compares two values.
    #[cfg(feature = "plot")]
    pub(crate) fn usual_contrast(&self) -> Option<String> {
        (self.contrast.starts_with("per ")).then(|| per_rise(self.usual_rise, &self.unit))
    }

    fn q_figure(&self) -> String {
        match self.q_value {
            None => "-".into(),
            Some(..0.001) => "<0.001".into(),
            Some(q_value) => format!("{q_value:.3}"),
        }
    }
}

/// Rounded to so many significant digits.
pub(crate) fn significant(value: f64, digits: usize) -> String {
    if value == 0.0 {
        return "0".into();
    }
    if !(1e-4..1e6).contains(&value.abs()) {
        return format!("{value:.*e}", digits - 1);
    }
    let decimals = digits as f64 - 1.0 - value.abs().log10().floor();
    format!("{value:.*}", decimals as usize)
}

impl Display for LabelOdds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = plain_name(&self.label, "label");
        write!(f, "{name}: {} events in {} rows", self.events, self.rows)?;
        if !self.ratios().is_empty() {
            write!(f, "\n{}", self.table())?;
        }
        let notes = self.notes.iter().map(String::as_str);
        (self.footnote().into_iter().chain(notes)).try_for_each(|note| write!(f, "\n{note}"))
    }
}

impl Display for OddsRatios {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut blocks = Vec::from_iter(self.labels.iter().map(LabelOdds::to_string));
        let mut lines = self.notes.clone();
        for it in &self.stand_ins {
            let (feature, others) = (plain_name(&it.feature, "feature"), it.names());
            lines.push(format!("The data cannot tell {feature} from {others}."));
        }
        lines.extend(self.warnings.iter().map(|it| format!("warning: {it}")));
        blocks.extend((!lines.is_empty()).then(|| lines.join("\n")));
        f.write_str(&blocks.join("\n\n"))
    }
}
