//! The weights along a path of penalties.

use std::collections::HashSet;

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{COLOURS, GREY, anchored, chart, shortened, svg, width_of};
use crate::data::AsTrainingSet;
use crate::error::{Error, Result, require_count};
use crate::fit::transform::{Scale, Transform};
use crate::learner::PathPoint;
use crate::study::analysis::plain_name;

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
    let first = path.first().ok_or(Error::Empty {
        what: "points on the path",
    })?;
    require_count(
        "weights",
        data.nfeatures(),
        first.model.ninputs().min(data.nfeatures()),
    )?;
    let deviations = Scale::standard().train(&data)?.scales;
    let (mut lines, mut seen) = (Vec::new(), HashSet::new());
    let x = |point: &PathPoint| -point.lambda.max(f64::MIN_POSITIVE).log10();
    for (input, _) in path.iter().flat_map(|point| point.model.nonzero_weights()) {
        if lines.len() < MOST_LINES && input < data.nfeatures() && seen.insert(input) {
            let name = plain_name(&data.schema().feature(input), "feature");
            let deviation = deviations.get(input);
            let points = path
                .iter()
                .map(|it| (x(it), it.model.weight(input) * deviation));
            lines.push((shortened(&name, 22), points.collect::<Vec<_>>()));
        }
    }
    let best = path
        .iter()
        .min_by(|a, b| a.bic.total_cmp(&b.bic))
        .map_or(0.0, x);
    let (start, end) = (x(&path[0]), x(&path[path.len() - 1]));
    let heights = || lines.iter().flat_map(|line| &line.1).map(|point| point.1);
    let (low, high) = (
        heights().fold(-0.1, f64::min),
        heights().fold(0.1, f64::max),
    );
    let legend = width_of(lines.iter().take(COLOURS.len()).map(|line| &line.0)).max(80);
    svg("Penalty path", (400 + legend, 310), |area| {
        let x_axis = ("−log₁₀ λ", start..end.max(start + 0.1));
        let y_axis = ("log-odds per standard deviation", 1.05 * low..1.05 * high);
        let mut chart = chart(area, x_axis, y_axis, legend)?;
        chart.draw_series(DashedLineSeries::new(
            [(best, low), (best, high)],
            4,
            4,
            BLACK.into(),
        ))?;
        let key = |at: usize| (408, 40 + 18 * at as i32);
        for (at, (name, points)) in lines.iter().enumerate().rev() {
            let style = COLOURS.get(at).map_or(GREY.into(), |it| it.stroke_width(2));
            chart.draw_series(LineSeries::new(points.iter().copied(), style))?;
            if let Some(colour) = COLOURS.get(at) {
                area.draw_text(name, &anchored(HPos::Left, colour), key(at))?;
            }
        }
        area.draw_text(
            "┆ least BIC",
            &anchored(HPos::Left, &BLACK),
            key(COLOURS.len() + 1),
        )
    })
}
