//! The short list's selection rates on artificial data. `--nocapture` prints them beside CCnet's.

use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::*;
use rand::Rng;
use rand_distr::StandardNormal;

use crate::common::{generator, hide, sigmoid};

#[derive(Clone, Copy)]
struct Design {
    rows: usize,
    features: usize,
    labels: usize,
    /// The true features of each label.
    true_count: usize,
    signal: f64,
    /// Between neighbouring features.
    correlation: f64,
    /// Whether each label has true features of its own.
    apart: bool,
    intercept: f64,
    /// If above 0, features are 0 or 1, and this share of them is 1.
    ones: f64,
    unknown: f64,
}

const PLAIN: Design = Design {
    rows: 300,
    features: 50,
    labels: 4,
    true_count: 3,
    signal: 1.0,
    correlation: 0.0,
    apart: false,
    intercept: 0.0,
    ones: 0.0,
    unknown: 0.0,
};

impl Design {
    fn draw(&self, seed: u64) -> Result<MultiLabelData> {
        let (mut random, mut last) = (generator(seed), 0.0);
        let x = Array2::from_shape_fn((self.rows, self.features), |(_, feature)| {
            let shared = if feature == 0 { 0.0 } else { self.correlation };
            let own: f64 = random.sample(StandardNormal);
            last = shared * last + (1.0 - shared * shared).sqrt() * own;
            if self.ones > 0.0 {
                f64::from(random.gen_bool(self.ones))
            } else {
                last
            }
        });
        let mut y = Array2::from_elem((self.rows, self.labels), false);
        for (x, mut y) in x.rows().into_iter().zip(y.rows_mut()) {
            for label in 0..self.labels {
                let first = usize::from(self.apart) * label * self.true_count;
                let sum: f64 = x.iter().skip(first).take(self.true_count).sum();
                let parents = y.iter().filter(|&&on| on).count() as f64;
                y[label] =
                    random.gen_bool(sigmoid(self.intercept + self.signal * sum + 0.1 * parents));
            }
        }
        hide(&MultiLabelData::new(x, &y)?, self.unknown, seed + 1000)
    }

    /// The mean PSR and FDR. With no signal, the FDR is the share of draws that select anything.
    fn rates(&self, method: &impl Estimator) -> Result<(f64, f64)> {
        const DRAWS: u64 = 25;
        let count = self.true_count * if self.apart { self.labels } else { 1 };
        let (mut found, mut false_share) = (0.0, 0.0);
        for seed in 0..DRAWS {
            let selected = method
                .train(&self.draw(seed)?.as_training_set()?)?
                .selected_features();
            let right = selected.iter().filter(|&&it| it < count).count() as f64;
            found += if count == 0 {
                1.0
            } else {
                right / count as f64
            };
            false_share += (selected.len() as f64 - right) / selected.len().max(1) as f64;
        }
        Ok((found / DRAWS as f64, false_share / DRAWS as f64))
    }
}

fn assert_rates(designs: &[(&str, Design)]) -> Result<()> {
    let mut missed = Vec::new();
    for (name, design) in designs {
        let (short, ccnet) = (
            design.rates(&presets::short_list())?,
            design.rates(&presets::ccnet())?,
        );
        println!("{name:24} short list {short:.2?}, CCnet {ccnet:.2?}");
        missed.extend((short.0 < 0.95 || short.1 > 0.10).then_some((name, short)));
    }
    assert_eq!(missed, []);
    Ok(())
}

#[test]
#[rustfmt::skip]
fn the_list_is_nearly_the_true_one() -> Result<()> {
    assert_rates(&[
        ("few rows", Design { rows: 100, ..PLAIN }),
        ("weak signal", Design { signal: 0.5, ..PLAIN }),
        ("correlated", Design { rows: 500, correlation: 0.8, ..PLAIN }),
        ("wide", Design { rows: 200, features: 1000, ..PLAIN }),
        ("each label its own", Design { apart: true, ..PLAIN }),
        ("strong signal", Design { rows: 100, signal: 5.0, ..PLAIN }),
        ("rare labels", Design { rows: 600, intercept: -4.0, ..PLAIN }),
        ("rare flags", Design { rows: 600, ones: 0.05, signal: 2.0, intercept: -2.0, ..PLAIN }),
        ("one label", Design { labels: 1, ..PLAIN }),
        ("twelve labels apart", Design { labels: 12, true_count: 1, apart: true, ..PLAIN }),
        ("twenty true", Design { rows: 600, true_count: 20, signal: 0.5, ..PLAIN }),
        ("six features", Design { features: 6, ..PLAIN }),
        ("half unknown", Design { unknown: 0.5, ..PLAIN }),
    ])
}

#[test]
#[rustfmt::skip]
fn noise_seldom_gives_a_list() -> Result<()> {
    let noise = Design { true_count: 0, ..PLAIN };
    assert_rates(&[
        ("noise", noise),
        ("noise, few rows", Design { rows: 50, ..noise }),
        ("noise, wide", Design { rows: 100, features: 1000, ..noise }),
        ("noise, one label", Design { labels: 1, ..noise }),
        ("noise, six features", Design { features: 6, ..noise }),
        ("noise, rare", Design { features: 200, ones: 0.01, intercept: -3.0, ..noise }),
    ])
}

#[test]
fn too_little_evidence_gives_an_incomplete_list_and_not_a_false_one() -> Result<()> {
    let design = Design {
        rows: 100,
        signal: 0.5,
        ..PLAIN
    };
    let (short, ccnet) = (
        design.rates(&presets::short_list())?,
        design.rates(&presets::ccnet())?,
    );
    println!("few rows, weak signal    short list {short:.2?}, CCnet {ccnet:.2?}");
    assert!(short.0 > 0.3 && short.1 <= 0.10);
    Ok(())
}
