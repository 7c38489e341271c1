use linfa_multilabel::ndarray::{Array2, array};
use linfa_multilabel::sprs::CsMat;
use linfa_multilabel::{FeatureMatrix, MultiLabelData};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// The column (−2, −1, 1, 2).
pub fn column() -> Array2<f64> {
    array![[-2.0], [-1.0], [1.0], [2.0]]
}

/// Label rows written as digits: "10 01".
pub fn labels(rows: &str) -> Array2<bool> {
    let rows: Vec<&[u8]> = rows.split(' ').map(str::as_bytes).collect();
    Array2::from_shape_fn((rows.len(), rows[0].len()), |(row, label)| {
        rows[row][label] == b'1'
    })
}

pub fn tiny(rows: &str) -> MultiLabelData {
    MultiLabelData::new(column(), &labels(rows)).unwrap()
}

/// Shapes that lead to different solvers.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Tall,
    Wide,
    ShortTexts,
    /// Long, overlapping rows, on which coordinate descent stalls.
    LongTexts,
    Unscaled,
}

pub const SHAPES: [Shape; 5] = [
    Shape::Tall,
    Shape::Wide,
    Shape::ShortTexts,
    Shape::LongTexts,
    Shape::Unscaled,
];

pub fn random_data(shape: Shape, nlabels: usize, seed: u64) -> MultiLabelData {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let (size, density) = match shape {
        Shape::Tall | Shape::Unscaled => ((70, 6), 1.0),
        Shape::Wide => ((25, 120), 1.0),
        Shape::ShortTexts => ((400, 300), 0.012),
        Shape::LongTexts => ((90, 110), 0.35),
    };
    let mut x = Array2::from_shape_simple_fn(size, || match density < 1.0 {
        true => f64::from(random.gen_bool(density)),
        false => random.gen_range(-1.0..1.0),
    });
    let mut y = Array2::from_elem((size.0, nlabels), false);
    for label in 0..nlabels {
        let weights: Vec<f64> = (0..size.1).map(|_| random.gen_range(-1.0..1.0)).collect();
        let (pull, bar) = (random.gen_range(-2.0..2.0), random.gen_range(0.0..0.8));
        for row in 0..size.0 {
            let signal: f64 = x.row(row).iter().zip(&weights).map(|(x, w)| x * w).sum();
            let parent = f64::from(label > 0 && y[[row, label / 2]]);
            y[[row, label]] = signal / (size.1 as f64 * density).sqrt()
                + pull * parent
                + random.gen_range(-0.7..0.7)
                > bar;
        }
    }
    if let Shape::Unscaled = shape {
        x.indexed_iter_mut().for_each(|((_, feature), value)| {
            *value = (*value + 3.0) * 20f64.powi(feature as i32 - 1)
        });
    }
    let x: FeatureMatrix = if density < 1.0 {
        sparse(&x).into()
    } else {
        x.into()
    };
    MultiLabelData::new(x, &y).unwrap()
}

pub fn sparse(x: &Array2<f64>) -> CsMat<f64> {
    CsMat::csr_from_dense(x.view(), 0.0)
}
