//! Filling in missing values.

use super::Transform;
use crate::data::{Moments, PerFeature, Terms, TrainingSet, Weighted, coarsened, sorted_values};
use crate::error::{Error, Result};
use crate::model::FittedImpute;

/// A step that replaces each NaN by a value learned for its feature. The default is the mean.
///
/// The zeros that sparse data leaves out are known values. A feature with no known value in the
/// training rows is filled with 0. Infinity is not missing, and is refused.
///
/// A missing category becomes the most frequent one, except under [`mean`](Self::mean), and under
/// [`constant`](Self::constant) if there are only two. Other steps leave plain numbers, so put this first.
///
/// A fill is never a cell that fewer than [`min_support`](crate::TrainingSet::with_min_support) rows share. Such a median or mode gives
/// way to the mean of that many values around it. If a feature has too few values even for that, its fill is a power of two.
///
/// ```
/// use linfa_multilabel::{ndarray::array, transform::Impute, *};
///
/// let x = array![[1.0], [f64::NAN], [2.0], [9.0]];
/// let data = MultiLabelData::new(x, &array![[0], [0], [0], [1]])?;
/// let model = Pipeline::params(presets::br()).step(Impute::median()).fit(&data)?;
/// assert_eq!(model.transform(&data)?.to_dense(), array![[1.0], [2.0], [2.0], [9.0]]);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "SimpleImputer")]
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Impute {
    fill: Fill,
}

recorded!(Impute { fill });

#[derive(Clone, Copy, Debug, Default)]
enum Fill {
    #[default]
    Mean,
    Median,
    MostFrequent,
    Constant(f64),
}

recorded!(
    enum Fill {
        Mean,
        Median,
        MostFrequent,
        Constant(value),
    }
);

impl Impute {
    /// Fills with the mean. A missing category becomes the share of each category.
    pub fn mean() -> Self {
        Self { fill: Fill::Mean }
    }

    /// Fills with the median. Categories have none, and get the most frequent.
    pub fn median() -> Self {
        Self { fill: Fill::Median }
    }

    /// Fills with the most frequent value, or the least of several.
    pub fn most_frequent() -> Self {
        let fill = Fill::MostFrequent;
        Self { fill }
    }

    /// Fills with `value`. A one-hot column gets its most frequent category, as no one value codes any.
    pub fn constant(value: f64) -> Self {
        let fill = Fill::Constant(value);
        Self { fill }
    }
}

impl Transform for Impute {
    type Model = FittedImpute;

    fn train(&self, data: &TrainingSet<'_>) -> Result<FittedImpute> {
        self.validate()?;
        data.records().require_no_infinity()?;
        // Narrowing would hide which features code one column.
        let occurring = data
            .few_occurring()
            .filter(|_| (data.records().coding()).is_none_or(|it| it.first_number().is_some()));
        let narrowed = occurring.is_some().then(|| data.narrowed());
        let data = narrowed.as_ref().unwrap_or(data);
        let mut fills = match self.fill {
            Fill::Mean => Moments::of(data).iter().map(|column| column.mean).collect(),
            Fill::Median => summarise(data, median),
            Fill::MostFrequent => summarise(data, mode),
            Fill::Constant(value) => vec![value; data.nfeatures()],
        };
        if !data.support().is_waived() && data.has_support() {
            hide_cells(data, self.fill, &mut fills);
        }
        choose_categories(data, self.fill, &mut fills);
        // A term is never missing, and zeros take no room in a file.
        let terms = Terms::of(data.schema());
        for feature in (0..fills.len()).filter(|&it| terms.contains(it)) {
            fills[feature] = 0.0;
        }
        let fills = PerFeature::new(fills, occurring);
        Ok(FittedImpute { fills })
    }

    fn validate(&self) -> Result<()> {
        match self.fill {
            Fill::Constant(value) if !value.is_finite() => {
                Err(Error::invalid_parameter("constant", value, "finite"))
            }
            _ => Ok(()),
        }
    }

    recipe_of_part!(Impute);
}

/// Applies `summary` to each column's known values, ascending.
fn summarise(data: &TrainingSet<'_>, summary: fn(&[Weighted]) -> Option<f64>) -> Vec<f64> {
    let fill = |values: Vec<Weighted>| summary(&values).unwrap_or(0.0);
    sorted_values(data).into_iter().map(fill).collect()
}

fn weight_of(values: &[Weighted]) -> f64 {
    values.iter().map(|(_, weight)| weight).sum()
}

fn median(values: &[Weighted]) -> Option<f64> {
    let half = weight_of(values) / 2.0;
    let running = values.iter().scan(0.0, |sum, &(value, weight)| {
        *sum += weight;
        Some((value, *sum))
    });
    let (lower, _) = running.clone().find(|&(_, sum)| sum >= half)?;
    let (upper, _) = running.clone().find(|&(_, sum)| sum > half)?;
    Some(lower.midpoint(upper))
}

fn mode(values: &[Weighted]) -> Option<f64> {
    let runs = values.chunk_by(|a, b| a.0 == b.0).rev();
    let heaviest = runs.max_by(|a, b| weight_of(a).total_cmp(&weight_of(b)))?;
    Some(heaviest[0].0)
}

/// Replaces the fills that would give a cell away.
fn hide_cells(data: &TrainingSet<'_>, fill: Fill, fills: &mut [f64]) {
    let (least, by_source) = (data.support().least_share(), data.weighted_by_source());
    match fill {
        Fill::Constant(_) => {}
        Fill::Mean => {
            for (mean, column) in fills.iter_mut().zip(Moments::of(&by_source).iter()) {
                if column.rests_on_fewer_than(least) {
                    *mean = coarsened(*mean);
                }
            }
        }
        Fill::Median | Fill::MostFrequent => {
            for (fill, values) in fills.iter_mut().zip(sorted_values(&by_source)) {
                *fill = mean_around(*fill, &values, least).unwrap_or(coarsened(*fill));
            }
        }
    }
}

/// The mean of the `values` that are next to `centre` in order, once their weight is above `least`. That is `centre`
/// itself if it has enough, and `None` if all of them have not.
fn mean_around(centre: f64, values: &[Weighted], least: f64) -> Option<f64> {
    let mut start = values.partition_point(|it| it.0 < centre);
    let mut end = values.partition_point(|it| it.0 <= centre);
    let mut weight = weight_of(&values[start..end]);
    if weight > least {
        return Some(centre);
    }
    while weight <= least && (start > 0 || end < values.len()) {
        if start > 0 {
            start -= 1;
            weight += values[start].1;
        }
        if end < values.len() {
            weight += values[end].1;
            end += 1;
        }
    }
    let parts = values[start..end].iter().map(|it| it.0 * (it.1 / weight));
    (weight > least).then(|| parts.sum())
}

/// Mends the fills that code no category, since they were found feature by feature.
fn choose_categories(data: &TrainingSet<'_>, fill: Fill, fills: &mut [f64]) {
    let Some(coding) = data.records().coding() else {
        return;
    };
    let moments = Moments::of(data);
    for (column, start) in coding
        .with_starts()
        .filter(|(c, _)| c.categories().is_some())
    {
        let features = start..start + column.width();
        let has_shares = matches!(fill, Fill::Mean) && features.clone().any(|at| fills[at] > 0.0);
        if column.one_hot().is_none() && matches!(fill, Fill::Median | Fill::MostFrequent) {
            // Two categories of equal weight have their median between them.
            fills[start] = f64::from(fills[start] > 0.5);
        }
        if column.one_hot().is_none() || has_shares {
            continue;
        }
        let by_weight =
            |&a: &usize, &b: &usize| moments[a].nonzeros.total_cmp(&moments[b].nonzeros);
        let commonest = features.clone().rev().max_by(by_weight);
        features.for_each(|at| fills[at] = f64::from(Some(at) == commonest));
    }
}
