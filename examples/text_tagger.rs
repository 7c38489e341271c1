//! From a CSV file to a saved tagger, and from that to a string's tags and their reasons.
//!
//! Run it with `cargo run --release --example text_tagger`, and add a path to keep the model
//! there. The support tickets in `tickets.csv` were written and labelled by a language model.

#[macro_use]
#[path = "common/output.rs"]
mod output;

use std::path::PathBuf;

use linfa_multilabel::{Tagger, io::ReadOptions, load, metrics::Metric, presets, save};

const TICKETS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/tickets.csv");

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let given = std::env::args_os().nth(1);
    let path = given.map_or(folder.path().join("tagger.model"), PathBuf::from);

    let data = ReadOptions::new()
        .text(["text"])
        .tags("tags")
        .read(TICKETS)?;
    save(&presets::auto(Metric::micro_f1()).fit(&data)?, &path)?;

    let tagger = Tagger::new(load(&path)?);
    for text in [
        "Where is my parcel? Tracking shows nothing",
        "Locked out, and the reset code does not work",
        "The app crashes on the invoice screen",
    ] {
        say!("{text}")?;
        for explanation in tagger.explain(text, 2)? {
            say!("    {explanation}")?;
        }
    }
    Ok(())
}
