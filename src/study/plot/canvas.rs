//! What the plots share: their look, and drawing to a string.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::error::{Error, Result};

pub(super) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
pub(super) const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];
pub(super) const GREY: RGBColor = RGBColor(170, 170, 170);
pub(super) const GRID: RGBColor = RGBColor(236, 236, 236);
const FONT: (&str, u32) = ("sans-serif", 14);
/// The height of the title.
pub(super) const HEAD: u32 = 30;
/// A generous width for a character of `FONT`.
const CHARACTER: u32 = 7;

/// The SVG of a picture under `title`. `draw` gets the whole of it.
pub(super) fn svg(
    title: &str,
    size: (u32, u32),
    draw: &dyn Fn(&Area<'_>) -> Drawn,
) -> Result<String> {
    let mut text = String::new();
    let area = SVGBackend::with_string(&mut text, size).into_drawing_area();
    let style = FONT.into_font().style(FontStyle::Bold).color(&BLACK);
    let title = shortened(title, (size.0 / (CHARACTER + 1)) as usize);
    (area.fill(&WHITE))
        .and_then(|()| area.draw_text(&title, &style, (8, 8)))
        .and_then(|()| draw(&area))
        .and_then(|()| area.present())
        .map_err(Error::custom)?;
    drop(area);
    Ok(text)
}

/// Lines on two axes with a grid. All are drawn here, so that plotters' generic charts are compiled once.
pub(super) struct Chart {
    /// Each axis's title and range.
    axes: [(&'static str, Range<f64>); 2],
    lines: Vec<(Vec<(f64, f64)>, ShapeStyle)>,
    /// The ends of a dashed line, which lies under the others.
    pub(super) dashed: Option<[(f64, f64); 2]>,
    /// Texts, each with its place in pixels.
    pub(super) legend: Vec<(String, TextStyle<'static>, (i32, i32))>,
    /// In pixels: that of the whole, and what is left of it to the right of the axes.
    pub(super) widths: (u32, u32),
}

impl Chart {
    pub(super) fn new(x: (&'static str, Range<f64>), y: (&'static str, Range<f64>)) -> Self {
        Self {
            axes: [x, y],
            lines: Vec::new(),
            dashed: None,
            legend: Vec::new(),
            widths: (320, 16),
        }
    }

    /// A filled `style` marks each point with a dot.
    pub(super) fn line(&mut self, points: &[(f64, f64)], style: impl Into<ShapeStyle>) {
        self.lines.push((points.to_vec(), style.into()));
    }

    pub(super) fn svg(&self, title: &str) -> Result<String> {
        let [(x_title, x), (y_title, y)] = &self.axes;
        svg(title, (self.widths.0, 310), &|area| {
            let mut chart = ChartBuilder::on(area)
                .margin_top(HEAD)
                .margin_right(self.widths.1)
                .x_label_area_size(42)
                .y_label_area_size(54)
                .build_cartesian_2d(x.clone(), y.clone())?;
            (chart.configure_mesh())
                .x_labels(6)
                .y_labels(6)
                .max_light_lines(0)
                .bold_line_style(GRID)
                .label_style(FONT)
                .x_desc(*x_title)
                .y_desc(*y_title)
                .draw()?;
            if let Some(ends) = self.dashed {
                chart.draw_series(DashedLineSeries::new(ends, 4, 4, BLACK.into()))?;
            }
            for (points, style) in &self.lines {
                let line = LineSeries::new(points.clone(), *style);
                chart.draw_series(line.point_size(3 * u32::from(style.filled)))?;
            }
            (self.legend.iter()).try_for_each(|(text, style, at)| area.draw_text(text, style, *at))
        })
    }
}

/// Text whose `side` is at the given point, and which is centred on it vertically.
pub(super) fn anchored(side: HPos, colour: &RGBColor) -> TextStyle<'static> {
    FONT.into_font()
        .color(colour)
        .pos(Pos::new(side, VPos::Center))
}

/// The pixels that the longest of `texts` may take.
pub(super) fn width_of(texts: &[String]) -> u32 {
    // Ideographs are twice as wide.
    let width = |it: char| 1 + u32::from(it >= '\u{2e80}');
    let widths = texts.iter().map(|it| it.chars().map(width).sum::<u32>());
    CHARACTER * widths.max().unwrap_or(0) + 14
}

/// Without the characters that XML cannot hold.
pub(super) fn printable(text: &str) -> String {
    let is_barred = |it: char| it.is_control() || matches!(it, '\u{fffe}' | '\u{ffff}');
    text.replace(is_barred, " ")
}

/// Printable, and of at most `most` characters. Names often differ only at their ends, so the middle goes.
pub(super) fn shortened(text: &str, most: usize) -> String {
    let mut characters: Vec<char> = printable(text).chars().collect();
    if characters.len() > most {
        characters.splice(most / 2..characters.len() - (most - 1) / 2, ['…']);
    }
    characters.into_iter().collect()
}
