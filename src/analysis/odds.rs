//! Odds ratios in the features' own units, with their intervals and counts.

use std::fmt::{self, Display};

use super::listed::{Input, Listed};
use super::rare::rare_features;
use super::report::plain_name;
use crate::data::{AsTrainingSet, Moments};
use crate::error::{Error, Named, Result};
use crate::metrics::Table;
use crate::model::MultiLabelModel;
use crate::parallel;
use crate::tuning::evidence_weights;
use crate::tuning::firth::{self, Estimate, NORMAL_95};
use crate::warning::Warning;

/// For each label, the odds ratios of the inputs that a model reads, with 95% intervals that are
/// **not corrected for selection**. It prints as a table per label, and then the [`rare_features`].
///
/// A model's own weights are shrunk, and may be of scaled features. So each label is refitted on its
/// link's features, in their own units, and on its earlier labels: by logistic regression with
/// Firth's correction, and Wald's intervals. A model without one link per label is refitted on all the
/// features that it selects. Missing values are filled as the pipeline fills them, or else by the mean.
/// Weights and groups count as they do for [BIC](crate::ElasticNet::bic).
///
/// The same rows chose the features, so the ratios tend to be too far from 1, and the intervals too
/// narrow. Given rows that the model has not seen, they have neither fault.
///
/// ```
/// use linfa_multilabel::{analysis::OddsRatios, synthetic::CcnetData, *};
///
/// let data = CcnetData::new(300).generate()?;
/// let odds = OddsRatios::new(&presets::short_list().fit(&data)?, &data)?;
/// let first = &odds.labels[0].features[0];
/// assert!(first.interval.0 < 1.0_f64.exp() && 1.0_f64.exp() < first.interval.1);
/// println!("{odds}");
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct OddsRatios {
    /// In the model's label order.
    pub labels: Vec<LabelOdds>,
    /// The [`rare_features`], which are printed last.
    warnings: Vec<Warning>,
}

/// One label's part of the [`OddsRatios`]. Counts are of the rows that have some weight. It prints as a table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LabelOdds {
    /// The label. If it is constant, it has no ratios.
    pub label: Named,
    /// The rows in which it is known.
    pub rows: usize,
    /// Those that have it.
    pub events: usize,
    /// The features' ratios, in the features' order.
    pub features: Vec<OddsRatio>,
    /// The earlier labels' ratios.
    pub parents: Vec<OddsRatio>,
    /// What a reader should know: too few events, and inputs that have no ratio.
    pub notes: Vec<String>,
}

/// How one input multiplies a label's odds, with the label's other inputs held fixed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct OddsRatio {
    /// The feature, or the earlier label.
    pub input: Named,
    /// The rise in the input that the ratio is for. It is 1, or for a feature whose standard
    /// deviation is under 0.03 or over 3,000, a power of ten near that.
    pub per: f64,
    /// What is compared, in words: "per 1", or "male vs female".
    pub contrast: String,
    /// The odds ratio.
    pub ratio: f64,
    /// Its 95% interval, not corrected for selection.
    pub interval: (f64, f64),
    /// Of the label's rows, those in which the input is 1 if it is always 0 or 1, and else those in
    /// which it is recorded.
    pub rows: usize,
    /// Those of them that have the label.
    pub events: usize,
    /// Of the label's rows, those in which the input is missing, and was filled in.
    pub missing: usize,
    /// A rise that makes inputs comparable: 1 for 0 and 1, and else a round number near the
    /// standard deviation.
    #[cfg_attr(not(feature = "plot"), allow(dead_code))]
    pub(crate) usual_rise: f64,
    /// Whether too few rows differ in the input for a report to show it.
    is_rare: bool,
}

impl OddsRatios {
    /// Refits `model`'s labels on `data`, which is usually what it was trained on.
    ///
    /// # Errors
    /// If the data lacks the model's features or labels, a label has over 200 inputs, or a
    /// regression breaks down.
    pub fn new(model: &dyn MultiLabelModel, data: &dyn AsTrainingSet) -> Result<Self> {
        Ok(Self {
            labels: LabelOdds::of_each(&Listed::new(model, data)?)?,
            warnings: rare_features(model, data)?,
        })
    }

    pub(crate) const CAVEAT: &str = "The 95% intervals are not corrected for selection: if the same rows \
        chose the features, they are too narrow, and the ratios too far from 1.";
}

impl LabelOdds {
    pub(crate) fn of_each(listed: &Listed<'_>) -> Result<Vec<Self>> {
        parallel::try_map(listed.schema().nlabels(), |label| Self::new(listed, label))
    }

    fn new(listed: &Listed<'_>, label: usize) -> Result<Self> {
        let data = &listed.data;
        data.observer().poll()?;
        let (targets, rows) = (
            data.labels().to_values(label),
            Vec::from_iter(data.known_rows(label)),
        );
        let mut odds = Self {
            label: listed.schema().label(label),
            rows: rows.len(),
            events: rows.iter().filter(|&&row| targets[row]).count(),
            features: Vec::new(),
            parents: Vec::new(),
            notes: Vec::new(),
        };
        if data.constant_value(label).is_some() {
            return Ok(odds);
        }
        let weights = evidence_weights(
            &targets,
            Some(&listed.weights(label)),
            data.groups_and_copies().as_ref(),
        );
        let mut inputs = listed.inputs(label);
        let references = take_references(&mut inputs, &rows);
        let columns: Vec<&[f64]> = inputs.iter().map(|input| &*input.values).collect();
        let (_, estimates) =
            firth::fit(&columns, &targets, &weights).ok_or_else(|| Error::Link {
                label: odds.label.clone(),
                cause: Error::numerical("its odds ratios did not converge; select fewer features")
                    .into(),
            })?;
        let mut aliased = Vec::new();
        for (input, estimate) in inputs.iter().zip(estimates) {
            let Some(estimate) = estimate else {
                aliased.push(input.name.to_string());
                continue;
            };
            let mut ratio = OddsRatio::new(input, estimate, &rows, &targets, &weights);
            ratio.is_rare = listed.is_rare(input, odds.label.index);
            ratio.contrast = comparison(input, &references).unwrap_or(ratio.contrast);
            match input.is_label {
                true => odds.parents.push(ratio),
                false => odds.features.push(ratio),
            }
        }
        odds.add_notes(&aliased);
        Ok(odds)
    }

    fn add_notes(&mut self, aliased: &[String]) {
        /// The usual rule of thumb is ten, and under five the estimates are unreliable.
        const EVENTS_PER_INPUT: usize = 5;
        let (count, fewer) = (
            self.ratios().count(),
            self.events.min(self.rows - self.events),
        );
        if fewer < EVENTS_PER_INPUT * count {
            self.notes.push(format!(
                "Only {fewer} rows of the rarer outcome for {count} inputs: these ratios are unstable."
            ));
        }
        if !aliased.is_empty() {
            let names = aliased.join(", ");
            self.notes.push(format!(
                "No ratio, being constant or fixed by other inputs: {names}."
            ));
        }
    }

    /// The form in which a page shows it.
    #[cfg(feature = "plot")]
    pub(crate) fn without_rare_inputs(&self) -> Self {
        let mut odds = self.clone();
        let rare = self.ratios().filter(|(_, ratio)| ratio.is_rare);
        let names = Vec::from_iter(rare.map(|(name, _)| name)).join(", ");
        if !names.is_empty() {
            odds.notes.push(format!(
                "Adjusted for, but not shown, as too few rows have them: {names}."
            ));
        }
        odds.features.retain(|ratio| !ratio.is_rare);
        odds.parents.retain(|ratio| !ratio.is_rare);
        odds
    }

    pub(crate) fn ratios(&self) -> impl Iterator<Item = (String, &OddsRatio)> {
        let features = (self.features.iter()).map(|it| (plain_name(&it.input, "feature"), it));
        let name = |it: &OddsRatio| format!("{} (earlier label)", plain_name(&it.input, "label"));
        features.chain(self.parents.iter().map(move |it| (name(it), it)))
    }

    pub(crate) fn table(&self) -> Table {
        let mut table = Table::default();
        let titles = [
            "contrast",
            "odds ratio",
            "95% interval*",
            "rows",
            "events",
            "missing",
        ];
        table.push("input", titles);
        for (name, it) in self.ratios() {
            let [ratio, low, high] = it.figures();
            let counts = [it.rows, it.events, it.missing].map(|count| count.to_string());
            let cells = [it.contrast.clone(), ratio, format!("{low} to {high}")];
            table.push(name, cells.into_iter().chain(counts));
        }
        table
    }
}

impl OddsRatio {
    /// The ratio and its bounds, with two decimals, or as many as a narrow interval needs.
    fn figures(&self) -> [String; 3] {
        let (low, high) = self.interval;
        let decimals = (2.0 - (high - low).log10()).clamp(2.0, 6.0) as usize;
        [self.ratio, low, high].map(|value| match value {
            0.1..100.0 => format!("{value:.decimals$}"),
            _ => significant(value, 2),
        })
    }

    fn new(
        input: &Input,
        estimate: Estimate,
        rows: &[usize],
        targets: &[bool],
        weights: &[f64],
    ) -> Self {
        let recorded = || rows.iter().filter(|&&row| input.recorded[row]);
        let is_flag = recorded().all(|&row| input.values[row] == 0.0 || input.values[row] == 1.0);
        let counted = || recorded().filter(|&&row| !is_flag || input.values[row] == 1.0);
        let deviation = Moments::of_column(&input.values, weights).deviation;
        let decade = format!("1e{}", deviation.log10().floor())
            .parse()
            .unwrap_or(1.0);
        let digit = [5.0, 2.0]
            .into_iter()
            .find(|digit| digit * decade <= deviation);
        let per = if is_flag || (0.03..=3000.0).contains(&deviation) {
            1.0
        } else {
            decade
        };
        let ratio = |errors: f64| ((estimate.0 + errors * estimate.1) * per).exp();
        Self {
            input: input.name.clone(),
            contrast: if is_flag {
                "1 vs 0".into()
            } else {
                format!("per {}", significant(per, 1))
            },
            ratio: ratio(0.0),
            interval: (ratio(-NORMAL_95), ratio(NORMAL_95)),
            rows: counted().count(),
            events: counted().filter(|&&row| targets[row]).count(),
            missing: rows.len() - recorded().count(),
            usual_rise: if is_flag {
                1.0
            } else {
                digit.unwrap_or(1.0) * decade
            },
            per,
            is_rare: false,
        }
    }
}

/// Removes the commonest level of each column whose listed levels cover all the recorded `rows`.
/// The others are compared with it.
fn take_references(inputs: &mut Vec<Input>, rows: &[usize]) -> Vec<Input> {
    let start = |it: &Input| {
        it.column
            .as_ref()
            .filter(|it| it.0.width() > 1)
            .map(|it| it.1)
    };
    let count = |input: &Input| {
        let has_it = |&&row: &&usize| input.recorded[row] && input.values[row] == 1.0;
        rows.iter().filter(has_it).count()
    };
    let mut features = Vec::new();
    for levels in inputs.chunk_by(|a, b| start(a).is_some() && start(a) == start(b)) {
        let recorded = rows.iter().filter(|&&row| levels[0].recorded[row]).count();
        if levels.len() > 1 && levels.iter().map(count).sum::<usize>() == recorded {
            let commonest = levels.iter().max_by_key(|level| count(level));
            features.extend(commonest.map(|level| level.name.index));
        }
    }
    let is_reference = |it: &mut Input| !it.is_label && features.contains(&it.name.index);
    inputs.extract_if(.., is_reference).collect()
}

/// The two categories that a categorical input's ratio compares.
fn comparison(input: &Input, references: &[Input]) -> Option<String> {
    let (column, start) = input.column.as_ref()?;
    let levels = column.categories()?;
    if column.width() == 1 {
        return Some(format!("{} vs {}", levels.get(1)?, levels[0]));
    }
    let reference = references.iter().find(|it| it.column == input.column);
    let other = reference.map_or("unlisted levels", |it| &levels[it.name.index - start]);
    Some(format!("{} vs {other}", levels[input.name.index - start]))
}

/// Rounded to so many significant digits.
pub(crate) fn significant(value: f64, digits: usize) -> String {
    if !(1e-4..1e6).contains(&value.abs()) {
        return format!("{value:.*e}", digits.min(2) - 1);
    }
    let decimals = digits as f64 - 1.0 - value.abs().log10().floor();
    format!("{value:.*}", decimals as usize)
}

impl LabelOdds {
    fn write(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = plain_name(&self.label, "label");
        writeln!(f, "{name}: {} events in {} rows", self.events, self.rows)?;
        if self.ratios().next().is_some() {
            writeln!(f, "{}", self.table())?;
        }
        (self.notes.iter()).try_for_each(|note| writeln!(f, "{note}"))?;
        writeln!(f)
    }
}

impl Display for LabelOdds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f)?;
        write!(f, "* {}", OddsRatios::CAVEAT)
    }
}

impl Display for OddsRatios {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for odds in &self.labels {
            odds.write(f)?;
        }
        write!(f, "* {}", Self::CAVEAT)?;
        (self.warnings.iter()).try_for_each(|warning| write!(f, "\nwarning: {warning}"))
    }
}
