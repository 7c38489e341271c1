//! Line charts: one label's ROC, precision-recall, calibration and decision curves, and the weights along a path of penalties.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{COLOURS, Chart, GREY, anchored, shortened, width_of};
use crate::data::AsTrainingSet;
use crate::error::{Error, Named, Result, require_count};
use crate::evaluation::metrics::Evaluation;
use crate::fit::transform::{Scale, Transform};
use crate::learner::PathPoint;
use crate::study::analysis::{LabelRisk, Outcomes, plain_name};

/// The ROC curve of `label`, from its probabilities or else its scores.
///
/// # Errors
/// If there are neither, or the label is out of range or has only one value.
pub fn roc(held_out: &Evaluation, label: usize) -> Result<String> {
    let (flagged, [negatives, positives]) = flagged(held_out, label)?;
    let mut points = vec![(0.0, 0.0)];
    for [wrong, right] in flagged {
        points.push((wrong / negatives, right / positives));
    }
    let chart = against_chance(["1 − specificity", "sensitivity"], points, [0.0, 1.0]);
    chart.svg(&title("ROC", &Named::among(held_out.label_names(), label)))
}

/// The precision at each recall of `label`, over a line at its prevalence.
///
/// # Errors
/// As [`roc`].
pub fn precision_recall(held_out: &Evaluation, label: usize) -> Result<String> {
    let (flagged, [negatives, positives]) = flagged(held_out, label)?;
    let (mut points, mut last) = (Vec::new(), 0.0);
    for [wrong, right] in flagged {
        let (recall, precision) = (right / positives, right / (right + wrong));
        // Steps, since a straight line between two points would promise too much.
        points.extend([(last, precision), (recall, precision)]);
        last = recall;
    }
    let prevalence = positives / (positives + negatives);
    let chart = against_chance(["recall", "precision"], points, [prevalence; 2]);
    let label = Named::among(held_out.label_names(), label);
    chart.svg(&title("Precision and recall", &label))
}

/// The observed share of `label` against its predicted risk, in up to ten bins, with 95% intervals.
///
/// # Errors
/// If there are no probabilities, or the label is out of range or never known.
pub fn calibration(held_out: &Evaluation, label: usize) -> Result<String> {
    calibration_of(&LabelRisk::new(held_out, label)?)
}

pub(super) fn calibration_of(risk: &LabelRisk) -> Result<String> {
    require_risks(risk)?;
    let bins = &risk.calibration;
    let heights = bins.iter().map(|it| it.predicted.max(it.interval.1));
    let top = (1.1 * heights.fold(0.01, f64::max)).min(1.0);
    let mut chart = Chart::new(("predicted risk", 0.0..top), ("observed share", 0.0..top));
    chart.line(&[(0.0, 0.0), (top, top)], GREY);
    for bin in bins {
        let (x, (low, high)) = (bin.predicted, bin.interval);
        chart.line(&[(x, low), (x, high)], COLOURS[5]);
    }
    let points = Vec::from_iter(bins.iter().map(|it| (it.predicted, it.observed)));
    chart.line(&points, COLOURS[0].filled());
    chart.svg(&title("Calibration", &risk.label))
}

/// The [net benefit](crate::analysis::NetBenefit) of flagging `label` by its predicted risk, at each threshold, beside
/// those of flagging every row and none.
///
/// # Errors
/// As [`calibration`].
pub fn decision_curve(held_out: &Evaluation, label: usize) -> Result<String> {
    decision_curve_of(&LabelRisk::new(held_out, label)?)
}

pub(super) fn decision_curve_of(risk: &LabelRisk) -> Result<String> {
    require_risks(risk)?;
    let points = &risk.net_benefits;
    let right = points[points.len() - 1].threshold;
    let top = 1.1 * points[0].of_all.max(1e-3);
    let (bottom, mut of_all, mut of_model) = (-top / 5.0, Vec::new(), Vec::new());
    for point in points {
        of_all.extend((point.of_all >= bottom).then_some((point.threshold, point.of_all)));
        of_model.push((point.threshold, point.of_model.max(bottom)));
    }
    let mut chart = Chart::new(("threshold risk", 0.0..right), ("net benefit", bottom..top));
    chart.line(&[(0.0, 0.0), (right, 0.0)], BLACK);
    chart.line(&of_all, COLOURS[1]);
    chart.line(&of_model, COLOURS[0].stroke_width(2));
    let colours = [COLOURS[0], COLOURS[1], BLACK];
    for (at, name) in ["model", "flag all", "flag none"].into_iter().enumerate() {
        let place = (chart.widths.0 as i32 - 20, 42 + 17 * at as i32);
        let style = anchored(HPos::Right, &colours[at]);
        chart.legend.push((name.into(), style, place));
    }
    chart.svg(&title("Decision curve", &risk.label))
}

fn require_risks(risk: &LabelRisk) -> Result<()> {
    if risk.calibration.is_empty() {
        let what = "this plot needs probabilities, and rows in which the label is known";
        return Err(Error::unsupported(what, "fit with a logistic learner"));
    }
    Ok(())
}

/// The weights of false and true cells above each threshold, and in all.
fn flagged(held_out: &Evaluation, label: usize) -> Result<(Vec<[f64; 2]>, [f64; 2])> {
    let flagged = Outcomes::new(held_out, label)?.flagged();
    let totals = flagged.last().copied().filter(|it| !it.contains(&0.0));
    let totals = totals.ok_or_else(|| {
        let name = Named::among(held_out.label_names(), label);
        Error::invalid_parameter("label", name, "a label that takes both values")
    })?;
    Ok((flagged, totals))
}

fn title(kind: &str, label: &Named) -> String {
    format!("{kind}: {}", plain_name(label, "label"))
}

/// A curve in the unit square. `chance` has the heights of a grey line at 0 and at 1.
fn against_chance(axes: [&'static str; 2], mut points: Vec<(f64, f64)>, chance: [f64; 2]) -> Chart {
    // About one point for each pixel, however many rows there are.
    points.dedup_by_key(|(x, y)| ((*x * 256.0) as u32, (*y * 256.0) as u32));
    let mut chart = Chart::new((axes[0], 0.0..1.0), (axes[1], 0.0..1.0));
    chart.line(&[(0.0, chance[0]), (1.0, chance[1])], GREY);
    chart.line(&points, COLOURS[0].stroke_width(2));
    chart
}

/// The features' weights, for one standard deviation, along an [`ElasticNet::path`](crate::ElasticNet::path) on `data`.
///
/// The first seven to enter are named, and a line marks the least BIC.
///
/// ```
/// use linfa_multilabel::{synthetic::CcnetData, *};
///
/// let data = CcnetData::new(200).generate()?;
/// let svg = plot::penalty_path(&ElasticNet::new().path(&data, 0, &[])?, &data)?;
/// assert!(svg.contains("x3"));
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// If the path is empty, or has fewer weights than the data has features.
pub fn penalty_path(path: &[PathPoint], data: &dyn AsTrainingSet) -> Result<String> {
    /// More lines would show nothing more.
    const MOST_LINES: usize = 60;
    let data = data.as_training_set()?.vectorised()?;
    let what = "points on the path";
    let ninputs = path.first().ok_or(Error::Empty { what })?.model.ninputs();
    require_count("weights", data.nfeatures(), ninputs.min(data.nfeatures()))?;
    let deviations = Scale::standard().train(&data)?.scales;
    let mut features = Vec::new();
    for point in path {
        for (input, _) in point.model.nonzero_weights() {
            if features.len() < MOST_LINES && input < data.nfeatures() && !features.contains(&input)
            {
                features.push(input);
            }
        }
    }
    let x = |point: &PathPoint| -point.lambda.max(f64::MIN_POSITIVE).log10();
    let (mut lines, mut names) = (Vec::new(), Vec::new());
    let (mut low, mut high) = (-0.1_f64, 0.1_f64);
    for feature in features {
        let height = |point: &PathPoint| point.model.weight(feature) * deviations.get(feature);
        for point in path {
            (low, high) = (low.min(height(point)), high.max(height(point)));
        }
        lines.push(Vec::from_iter(path.iter().map(|it| (x(it), height(it)))));
        let name = plain_name(&data.schema().feature(feature), "feature");
        names.push(shortened(&name, 22));
    }
    names.truncate(COLOURS.len());
    let (start, end) = (x(&path[0]), x(&path[path.len() - 1]));
    let y_axis = ("log-odds per standard deviation", 1.05 * low..1.05 * high);
    let mut chart = Chart::new(("−log₁₀ λ", start..end.max(start + 0.1)), y_axis);
    let legend = width_of(&names).max(80);
    chart.widths = (400 + legend, legend);
    let best = path.iter().min_by(|a, b| a.bic.total_cmp(&b.bic));
    chart.dashed = best.map(|best| [(x(best), low), (x(best), high)]);
    for (at, points) in lines.iter().enumerate().rev() {
        let style = COLOURS.get(at).map_or(GREY.into(), |it| it.stroke_width(2));
        chart.line(points, style);
    }
    let key = |at: usize, text, colour| {
        (
            text,
            anchored(HPos::Left, colour),
            (408, 40 + 18 * at as i32),
        )
    };
    for (at, name) in names.into_iter().enumerate() {
        chart.legend.push(key(at, name, &COLOURS[at]));
    }
    (chart.legend).push(key(COLOURS.len() + 1, "┆ least BIC".into(), &BLACK));
    chart.svg("Penalty path")
}
