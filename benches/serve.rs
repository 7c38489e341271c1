//! Times the predictions of `auto_f1` on one ARFF file, on one thread, and prints JSON.
//!
//! `benches/peers/released.py` also builds this against release 0.1.0, so it keeps to that API.

use std::hint::black_box;
use std::time::{Duration, Instant};

use linfa_multilabel::metrics::example_f1;
use linfa_multilabel::{MultiLabelData, MultiLabelModel, io, presets};
use serde_json::json;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// One row in this many is held out.
const HELD_OUT_ONE_IN: usize = 5;
/// At most this many of those are timed, evenly spaced.
const TIMED_ROWS: usize = 500;
/// Outlasts a slow spell of the machine.
const TIMED_FOR: Duration = Duration::from_secs(8);

fn main() -> Outcome<()> {
    let file = std::env::args().nth(1).ok_or("give an ARFF file")?;
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .use_current_thread()
        .build_global()?;
    let data = io::read(file)?;
    let (test, train): (Vec<_>, Vec<_>) =
        (0..data.nrows()).partition(|row| row % HELD_OUT_ONE_IN == 0);
    let model = presets::auto_f1().fit(&data.select_rows(&train)?)?;
    let held_out = data.select_rows(&test)?;
    let predicted = model.try_predict(&held_out)?;
    let f1 = example_f1(held_out.targets()?, &predicted)?;

    let step = test.len().div_ceil(TIMED_ROWS);
    let timed: Vec<usize> = test.into_iter().step_by(step).collect();
    let rows = timed.iter().map(|&row| data.select_rows(&[row]));
    let rows = rows.collect::<Result<Vec<_>, _>>()?;
    let ways = [&rows[..], &[data.select_rows(&timed)?]];
    let [row_seconds, batch_seconds] =
        best_seconds(&model, ways)?.map(|it| it / timed.len() as f64);
    let result = json!({ "f1": f1, "row_seconds": row_seconds, "batch_seconds": batch_seconds });
    println!("{result}");
    Ok(())
}

/// The least time to predict each list of batches. They take turns, so that drift meets both alike.
fn best_seconds(model: &impl MultiLabelModel, ways: [&[MultiLabelData]; 2]) -> Outcome<[f64; 2]> {
    let (begun, mut best) = (Instant::now(), [f64::INFINITY; 2]);
    while begun.elapsed() < TIMED_FOR {
        for (best, batches) in best.iter_mut().zip(ways) {
            let start = Instant::now();
            for batch in batches {
                black_box(model.try_predict(batch)?);
            }
            *best = best.min(start.elapsed().as_secs_f64());
        }
    }
    Ok(best)
}
