//! Times the fit of `pcc` on the dense set of `benches/peers/dense.py`, on one thread, and prints JSON.

use std::path::{Path, PathBuf};
use std::time::Instant;

use bytemuck::Pod;
use clap::Parser;
use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::{Element, LinearModel, Link, TrainingSet, presets};
use serde_json::{Value, json};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

const RUNS: usize = 3;

#[derive(Parser)]
struct Options {
    /// Holds the files `x` and `y`: numbers and bytes, row after row.
    folder: PathBuf,
    rows: usize,
    /// Whether `x` is of `f32`, and not `f64`.
    #[arg(long)]
    single: bool,
}

fn main() -> Outcome<()> {
    let options = Options::parse();
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .use_current_thread()
        .build_global()?;
    let result = match options.single {
        true => time_fit::<f32>(&options)?,
        false => time_fit::<f64>(&options)?,
    };
    println!("{result}");
    Ok(())
}

fn read<T: Pod>(path: &Path, nrows: usize) -> Outcome<Array2<T>> {
    let bytes = std::fs::read(path)?;
    let cells = bytes.chunks_exact(size_of::<T>());
    let values: Vec<T> = cells.map(bytemuck::pod_read_unaligned).collect();
    let shape = (nrows, values.len() / nrows);
    Ok(Array2::from_shape_vec(shape, values)?)
}

/// The best time, and each link's weights and intercept.
fn time_fit<T: Pod + Element>(options: &Options) -> Outcome<Value> {
    let x = read::<T>(&options.folder.join("x"), options.rows)?;
    let y = read::<u8>(&options.folder.join("y"), options.rows)?.mapv(|cell| cell != 0);
    let describe = |link: &Link| {
        let model: &LinearModel = link.downcast_ref()?;
        Some(json!({ "weights": model.weights().to_vec(), "intercept": model.intercept() }))
    };
    let (mut seconds, mut links) = (f64::INFINITY, Vec::new());
    for _ in 0..RUNS {
        let start = Instant::now();
        let model = presets::pcc().fit(&TrainingSet::new(&x, &y)?)?;
        seconds = seconds.min(start.elapsed().as_secs_f64());
        links = model.links().iter().map(describe).collect();
    }
    Ok(json!({ "seconds": seconds, "links": links }))
}
