//! Times a `SentenceTransformer` on one thread, for `benches/peers/encoders.py`, and prints the seconds.

use std::path::PathBuf;
use std::time::Instant;

use clap::Parser;
use linfa_multilabel::{Encoder, SentenceTransformer};

const RUNS: usize = 3;

#[derive(Parser)]
struct Options {
    /// The model's folder.
    encoder: PathBuf,
    /// A JSON list of strings.
    texts: PathBuf,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let options = Options::parse();
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .use_current_thread()
        .build_global()?;
    let encoder = SentenceTransformer::open(options.encoder)?;
    let texts: Vec<String> = serde_json::from_slice(&std::fs::read(options.texts)?)?;
    let texts = Vec::from_iter(texts.iter().map(String::as_str));
    let mut seconds = f64::INFINITY;
    for _ in 0..RUNS {
        let start = Instant::now();
        // In batches, as a fit calls it.
        for batch in texts.chunks(encoder.batch_size()) {
            encoder.encode(batch)?;
        }
        seconds = seconds.min(start.elapsed().as_secs_f64());
    }
    println!("{seconds}");
    Ok(())
}
