//! What moves a label's odds: its inputs, and the other labels.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{COLOURS, GREY, GRID, HEAD, anchored, shortened, svg, width_of};
use crate::error::{Result, require_within};
use crate::study::analysis::{FeatureReport, LabelOdds, LabelWeights, plain_name};

const LONGEST_NAME: usize = 40;
/// The most labels that get plots.
pub(super) const MOST_LABELS: usize = 60;

/// One label's odds ratios with their intervals, on a logarithmic axis that ends at 1/64 and 64.
///
/// So that they can be compared, each is for a rise of 1 if its input is 0 or 1, and else of a round number
/// near the input's standard deviation.
///
/// # Errors
/// Only if the drawing fails.
pub fn odds_ratios(odds: &LabelOdds) -> Result<String> {
    const LINE: i32 = 19;
    const WIDTH: i32 = 340;
    const MOST_DOUBLINGS: f64 = 6.0;
    let (mut names, mut values) = (Vec::new(), Vec::new());
    for (mut name, it) in odds.ratios() {
        if let Some(rise) = it.usual_contrast() {
            name += &format!(", {rise}");
        }
        names.push(shortened(&name, LONGEST_NAME));
        let doublings = |ratio: f64| ratio.log2() * it.usual_rise / it.per;
        values.push([it.interval.0, it.ratio, it.interval.1].map(doublings));
    }
    let farthest = (values.iter().flatten()).fold(1.0, |most: f64, it| most.max(it.abs()));
    let reach = farthest.ceil().min(MOST_DOUBLINGS);
    let (left, top) = (width_of(&names).max(40) as i32, HEAD as i32);
    let bottom = top + LINE * names.len() as i32;
    let x =
        |value: f64| left + ((value / reach + 1.0).clamp(0.0, 2.0) * f64::from(WIDTH / 2)) as i32;
    let title = format!("Odds ratios: {}", plain_name(&odds.label, "label"));
    let size = ((left + WIDTH + 30) as u32, bottom as u32 + 44);
    svg(&title, size, &|area| {
        let centred = anchored(HPos::Center, &BLACK);
        for tick in (-reach as i32..=reach as i32).filter(|it| reach <= 4.0 || it % 2 == 0) {
            let (at, colour) = (x(f64::from(tick)), if tick == 0 { GREY } else { GRID });
            area.draw(&PathElement::new([(at, top), (at, bottom)], colour))?;
            let text = format!("{}{}", if tick < 0 { "1/" } else { "" }, 1 << tick.abs());
            area.draw_text(&text, &centred, (at, bottom + 12))?;
        }
        let axis = "odds ratio, with its 95% interval";
        area.draw_text(axis, &centred, (x(0.0), bottom + 31))?;
        for (row, &[low, ratio, high]) in values.iter().enumerate() {
            let y = top + LINE * row as i32 + LINE / 2;
            let colour = COLOURS[usize::from(row >= odds.features.len() + odds.unlisted.len())];
            area.draw_text(&names[row], &anchored(HPos::Right, &BLACK), (left - 8, y))?;
            let ends = [(x(low), y), (x(high), y)];
            area.draw(&PathElement::new(ends, colour.stroke_width(2)))?;
            if ratio.abs() <= reach {
                area.draw(&Circle::new((x(ratio), y), 4, colour.filled()))?;
            }
        }
        Ok(())
    })
}

/// A grid of what each label (a row), when present, adds to the score of each later one (a column).
///
/// # Errors
/// If there are over 60 labels.
pub fn label_effects(report: &FeatureReport) -> Result<String> {
    let count = report.labels.len();
    let what = "the number of labels to plot";
    let instead = "read their effects in the `FeatureReport`";
    require_within(what, count as u64, MOST_LABELS as u64, instead)?;
    let name = |it: &LabelWeights| shortened(&plain_name(&it.label, "label"), LONGEST_NAME);
    let names: Vec<String> = report.labels.iter().map(name).collect();
    let has_figures = count <= 20;
    let (side, margin) = (if has_figures { 40 } else { 15 }, width_of(&names) as i32);
    let (top, extent) = (HEAD as i32 + margin, side * count as i32);
    let effects = report.labels.iter().flat_map(|it| &it.effects);
    let largest = effects.fold(1.0, |most: f64, it| most.max(it.1.abs()));
    let (width, height) = ((margin + extent + 10).max(460), top + extent + 10);
    let corner =
        |row: usize, column: usize| (margin + side * column as i32, top + side * row as i32);
    let cell = |row, column| [corner(row, column), corner(row + 1, column + 1)];
    let centre = |row, column| {
        let (x, y) = corner(row, column);
        (x + side / 2, y + side / 2)
    };
    let title = "What a label (row) adds to a later one's score (column)";
    svg(title, (width as u32, height as u32), &|area| {
        let upright = anchored(HPos::Left, &BLACK).transform(FontTransform::Rotate270);
        let centred = anchored(HPos::Center, &BLACK);
        for (row, label) in report.labels.iter().enumerate() {
            let (x, y) = centre(row, row);
            area.draw_text(&names[row], &anchored(HPos::Right, &BLACK), (margin - 6, y))?;
            area.draw_text(&names[row], &upright, (x, top - 6))?;
            let whole_row = [corner(row, 0), corner(row + 1, count)];
            area.draw(&Rectangle::new(whole_row, GRID))?;
            area.draw(&Rectangle::new(cell(row, row), GRID.filled()))?;
            for (later, effect) in &label.effects {
                let colour = COLOURS[usize::from(*effect > 0.0)].mix(0.75 * effect.abs() / largest);
                area.draw(&Rectangle::new(cell(row, later.index), colour.filled()))?;
                if has_figures {
                    area.draw_text(&format!("{effect:+.1}"), &centred, centre(row, later.index))?;
                }
            }
        }
        Ok(())
    })
}
