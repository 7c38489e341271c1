//! Teisseyre's second experiment: does CCnet's choice of features depend on the label order?
//!
//! Draws PSR and FDR against the signal and against the number of rows, with a line for each of the
//! 24 orders. Run with `cargo run --release --example selection_plots [FOLDER [DRAWS]]`.

#[macro_use]
#[path = "common/output.rs"]
mod output;

use std::collections::hash_map::{Entry, HashMap};
use std::error::Error;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use linfa_multilabel::synthetic::CcnetData;
use linfa_multilabel::{
    AsTrainingSet, ClassifierChain, ElasticNet, Link, LinkFitter, MultiLabelModel, metrics,
};
use plotters::prelude::*;
use rayon::prelude::*;

const DRAWS: u64 = 60;
const RATES: [&str; 2] = ["PSR", "FDR"];

/// One setting's place on the horizontal axis, and each order's mean PSR and FDR there.
struct Point {
    position: f64,
    by_order: Vec<[f64; 2]>,
}

impl Point {
    fn mean(&self, rate: usize) -> f64 {
        self.by_order.iter().map(|rates| rates[rate]).sum::<f64>() / self.by_order.len() as f64
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let default = || std::env::temp_dir().join("ccnet-plots");
    let folder = std::env::args_os()
        .nth(1)
        .map_or_else(default, PathBuf::from);
    let draws = match std::env::args().nth(2) {
        Some(count) => count.parse::<NonZero<u64>>()?.get(),
        None => DRAWS,
    };
    std::fs::create_dir_all(&folder)?;

    say!("    n     b    PSR    FDR")?;
    let by_signal = [0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0].map(|b| measure(b, 100, b, draws));
    let by_rows = [50, 100, 200, 300, 400, 500].map(|n| measure(n as f64, n, 0.5, draws));
    for (points, symbol, axis) in [
        (Vec::from(by_signal), "b", "signal b, with n = 100"),
        (Vec::from(by_rows), "n", "rows n, with b = 0.5"),
    ] {
        let points: Vec<Point> = points.into_iter().collect::<Result<_, _>>()?;
        for (rate, name) in RATES.iter().enumerate() {
            let path = folder.join(format!("{}-by-{symbol}.svg", name.to_lowercase()));
            draw(&path, &points, rate, axis)?;
            say!("wrote {}", path.display())?;
        }
    }
    Ok(())
}

fn all_orders() -> Vec<[usize; 4]> {
    let tuples = (0..256).map(|code| [code / 64, code / 16 % 4, code / 4 % 4, code % 4]);
    tuples
        .filter(|order| (0..4).all(|label| order.contains(&label)))
        .collect()
}

/// Every order sees the same draws, so the lines differ by the order alone.
fn measure(position: f64, nrows: usize, signal: f64, ndraws: u64) -> Result<Point, Box<dyn Error>> {
    let orders = all_orders();
    let source = CcnetData::new(nrows).signal(signal);
    let draws: Vec<Vec<Vec<usize>>> = (0..ndraws)
        .into_par_iter()
        .map(|seed| selections(&source.clone().seed(seed), &orders))
        .collect::<Result<_, _>>()?;
    let truth = source.true_features();
    let mean = |order: usize, rate: fn(&[usize], &[usize]) -> f64| {
        draws
            .iter()
            .map(|draw| rate(&truth, &draw[order]))
            .sum::<f64>()
            / ndraws as f64
    };
    let rates = |order| [mean(order, metrics::psr), mean(order, metrics::fdr)];
    let by_order = (0..orders.len()).map(rates).collect();
    let point = Point { position, by_order };
    say!(
        "{nrows:5} {signal:5} {:6.3} {:6.3}",
        point.mean(0),
        point.mean(1)
    )?;
    Ok(point)
}

/// CCnet's features under each order. A link depends on the set of its parents and not on their
/// order, so the 24 chains share 32 links.
fn selections(
    source: &CcnetData,
    orders: &[[usize; 4]],
) -> linfa_multilabel::Result<Vec<Vec<usize>>> {
    let data = source.generate()?;
    let data = data.as_training_set()?;
    let fitter = LinkFitter::new(ElasticNet::new(), &data)?;
    let mut fitted: HashMap<(usize, Vec<usize>), Link> = HashMap::new();
    let select = |order: &[usize; 4]| {
        let mut links = Vec::new();
        for (at, &label) in order.iter().enumerate() {
            let mut parents = order[..at].to_vec();
            parents.sort_unstable();
            links.push(match fitted.entry((label, parents.clone())) {
                Entry::Occupied(known) => known.get().clone(),
                Entry::Vacant(slot) => slot.insert(fitter.fit_link(label, &parents)?).clone(),
            });
        }
        Ok(ClassifierChain::from_links(data.schema(), links)?.selected_features())
    };
    orders.iter().map(select).collect()
}

fn draw(path: &Path, points: &[Point], rate: usize, axis: &str) -> Result<(), Box<dyn Error>> {
    let area = SVGBackend::new(path, (560, 400)).into_drawing_area();
    area.fill(&WHITE)?;
    let right = points.last().map_or(1.0, |point| point.position);
    let title = [
        "Share of the true features selected",
        "Share of the selected features that are false",
    ];
    let mut chart = ChartBuilder::on(&area)
        .caption(title[rate], ("sans-serif", 20))
        .margin(18)
        .x_label_area_size(44)
        .y_label_area_size(52)
        .build_cartesian_2d(0.0..right, 0.0..1.02)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.08))
        .label_style(("sans-serif", 15))
        .x_label_formatter(&|position| format!("{position}"))
        .x_desc(axis)
        .y_desc(RATES[rate])
        .draw()?;
    let (thin, thick) = (
        RGBColor(120, 170, 220).stroke_width(1),
        RGBColor(20, 50, 110).stroke_width(2),
    );
    let key = |style| move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style);
    for order in 0..points[0].by_order.len() {
        let line = points
            .iter()
            .map(|point| (point.position, point.by_order[order][rate]));
        let series = chart.draw_series(LineSeries::new(line, thin))?;
        if order == 0 {
            series.label("each label order").legend(key(thin));
        }
    }
    let means = points
        .iter()
        .map(|point| (point.position, point.mean(rate)));
    chart
        .draw_series(LineSeries::new(means, thick))?
        .label("mean")
        .legend(key(thick));
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::LowerRight)
        .label_font(("sans-serif", 15))
        .background_style(WHITE)
        .draw()?;
    Ok(area.present()?)
}
