//! One label's ROC, precision-recall, calibration and decision curves.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{COLOURS, GREY, anchored, chart, svg};
use crate::error::{Error, Named, Result, require_index};
use crate::evaluation::metrics::Evaluation;
use crate::study::analysis::{LabelRisk, Outcomes, plain_name};

const SIZE: (u32, u32) = (320, 310);

type Point = (f64, f64);

/// The ROC curve of `label`, from its probabilities or else its scores.
///
/// # Errors
/// If there are neither, or the label is out of range or has only one value.
pub fn roc(held_out: &Evaluation, label: usize) -> Result<String> {
    let (flagged, [negatives, positives]) = flagged(held_out, label)?;
    let rates = flagged
        .iter()
        .map(|it| (it[0] / negatives, it[1] / positives));
    let points = std::iter::once((0.0, 0.0)).chain(rates).collect();
    let axes = ["1 − specificity", "sensitivity"];
    curve(
        &title("ROC", held_out, label),
        axes,
        points,
        [(0.0, 0.0), (1.0, 1.0)],
    )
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
        points.extend([
            (std::mem::replace(&mut last, recall), precision),
            (recall, precision),
        ]);
    }
    let chance = [0.0, 1.0].map(|recall| (recall, positives / (positives + negatives)));
    let title = title("Precision and recall", held_out, label);
    curve(&title, ["recall", "precision"], points, chance)
}

/// The observed share of `label` against its predicted risk, in up to ten bins, with 95% intervals.
///
/// # Errors
/// If there are no probabilities, or the label is out of range or never known.
pub fn calibration(held_out: &Evaluation, label: usize) -> Result<String> {
    require_index("label", label, held_out.truth.ncols())?;
    calibration_of(&LabelRisk::new(held_out, label)?)
}

pub(super) fn calibration_of(risk: &LabelRisk) -> Result<String> {
    require_risks(risk)?;
    let bins = &risk.calibration;
    let points: Vec<Point> = bins.iter().map(|it| (it.predicted, it.observed)).collect();
    let highest = (bins.iter()).fold(0.01, |top: f64, it| {
        top.max(it.predicted).max(it.interval.1)
    });
    let top = (1.1 * highest).min(1.0);
    let title = format!("Calibration: {}", plain_name(&risk.label, "label"));
    svg(&title, SIZE, |area| {
        let mut chart = chart(
            area,
            ("predicted risk", 0.0..top),
            ("observed share", 0.0..top),
            16,
        )?;
        chart.draw_series(LineSeries::new([(0.0, 0.0), (top, top)], GREY))?;
        for bin in bins {
            let ends = [bin.interval.0, bin.interval.1].map(|end| (bin.predicted, end));
            chart.draw_series(LineSeries::new(ends, COLOURS[5]))?;
        }
        chart.draw_series(LineSeries::new(points, COLOURS[0].filled()).point_size(3))?;
        Ok(())
    })
}

/// The [net benefit](crate::analysis::NetBenefit) of flagging `label` by its predicted risk, at each threshold, beside
/// those of flagging every row and none.
///
/// # Errors
/// As [`calibration`].
pub fn decision_curve(held_out: &Evaluation, label: usize) -> Result<String> {
    require_index("label", label, held_out.truth.ncols())?;
    decision_curve_of(&LabelRisk::new(held_out, label)?)
}

pub(super) fn decision_curve_of(risk: &LabelRisk) -> Result<String> {
    require_risks(risk)?;
    let points = &risk.net_benefits;
    let (right, top) = (
        points[points.len() - 1].threshold,
        1.1 * points[0].of_all.max(1e-3),
    );
    let bottom = -top / 5.0;
    let title = format!("Decision curve: {}", plain_name(&risk.label, "label"));
    svg(&title, SIZE, |area| {
        let mut chart = chart(
            area,
            ("threshold risk", 0.0..right),
            ("net benefit", bottom..top),
            16,
        )?;
        let of_all = points.iter().map(|it| (it.threshold, it.of_all));
        let of_model = points
            .iter()
            .map(|it| (it.threshold, it.of_model.max(bottom)));
        chart.draw_series(LineSeries::new([(0.0, 0.0), (right, 0.0)], BLACK))?;
        chart.draw_series(LineSeries::new(
            of_all.take_while(|it| it.1 >= bottom),
            COLOURS[1],
        ))?;
        chart.draw_series(LineSeries::new(of_model, COLOURS[0].stroke_width(2)))?;
        let keys = [
            ("model", COLOURS[0]),
            ("flag all", COLOURS[1]),
            ("flag none", BLACK),
        ];
        for (line, (name, colour)) in (0..).zip(keys) {
            area.draw_text(
                name,
                &anchored(HPos::Right, &colour),
                (SIZE.0 as i32 - 20, 42 + 17 * line),
            )?;
        }
        Ok(())
    })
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
    require_index("label", label, held_out.truth.ncols())?;
    let flagged = Outcomes::new(held_out, label)?.flagged();
    let totals = flagged.last().copied().filter(|it| !it.contains(&0.0));
    let totals = totals.ok_or_else(|| {
        let name = Named::among(held_out.label_names(), label);
        Error::invalid_parameter("label", name, "a label that takes both values")
    })?;
    Ok((flagged, totals))
}

fn title(kind: &str, held_out: &Evaluation, label: usize) -> String {
    let name = plain_name(&Named::among(held_out.label_names(), label), "label");
    format!("{kind}: {name}")
}

fn curve(
    title: &str,
    axes: [&str; 2],
    mut points: Vec<Point>,
    chance: [Point; 2],
) -> Result<String> {
    // About one point for each pixel, however many rows there are.
    points.dedup_by_key(|(x, y)| ((*x * 256.0) as u32, (*y * 256.0) as u32));
    svg(title, SIZE, |area| {
        let mut chart = chart(area, (axes[0], 0.0..1.0), (axes[1], 0.0..1.0), 16)?;
        chart.draw_series(LineSeries::new(chance, GREY))?;
        chart.draw_series(LineSeries::new(points, COLOURS[0].stroke_width(2)))?;
        Ok(())
    })
}
