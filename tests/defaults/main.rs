//! With default settings, the answer is right or the input is refused.

#![cfg(all(
    feature = "train",
    feature = "io",
    feature = "persist",
    feature = "text"
))]

mod columns;
mod empty_rows;
mod explanations;
mod files;
mod growth;
mod leaks;
mod outputs;
mod recipes;
mod rows;
mod tags;

use linfa_multilabel::io::ReadOptions;
use linfa_multilabel::metrics::Metric;
use linfa_multilabel::*;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256Plus;

type Random = Xoshiro256Plus;

fn random(seed: u64) -> Random {
    Random::seed_from_u64(seed)
}

fn tagged() -> ReadOptions {
    ReadOptions::new().tags("tags")
}

/// A header, and then `nrows` lines.
fn table(
    header: &str,
    nrows: usize,
    seed: u64,
    mut line: impl FnMut(usize, &mut Random) -> String,
) -> String {
    let mut random = random(seed);
    (0..nrows).fold(format!("{header}\n"), |text, row| {
        text + &line(row, &mut random) + "\n"
    })
}

#[track_caller]
fn read(options: &ReadOptions, text: impl AsRef<[u8]>) -> MultiLabelData {
    options.read_from(text.as_ref()).unwrap()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

#[track_caller]
fn refused(options: &ReadOptions, text: impl AsRef<[u8]>, words: &str) {
    assert_refused(options.read_from(text.as_ref()), words);
}

fn reloaded(model: &dyn MultiLabelModel) -> AnyModel {
    let mut bytes = Vec::new();
    save_to(model, &mut bytes).unwrap();
    load_from(&bytes[..]).unwrap()
}

fn score(model: &dyn MultiLabelModel, test: &MultiLabelData, metric: Metric) -> f64 {
    validation::score(model, test, &[metric]).unwrap()[0]
}

fn first_feature(data: &MultiLabelData) -> Vec<f64> {
    data.records().to_dense().column(0).to_vec()
}

/// Each row's labels by name, with a `?` before an unknown one.
fn label_sets(data: &MultiLabelData) -> Vec<String> {
    let name = |(label, name): (&Option<bool>, &String)| match label {
        Some(present) => present.then(|| name.clone()),
        None => Some(format!("?{name}")),
    };
    let names = data.label_names().unwrap();
    let set = |row: ndarray::ArrayView1<'_, _>| {
        Vec::from_iter(row.iter().zip(names).filter_map(name)).join("|")
    };
    data.partial_targets().outer_iter().map(set).collect()
}

/// Eight words of noise, and the word of each of the `topics` that the ticket is about.
fn ticket(topics: &[&str], random: &mut Random) -> (String, String) {
    let about = Vec::from_iter(topics.iter().copied().filter(|_| random.gen_bool(0.3)));
    let noise = (0..8).map(|_| format!("w{}", random.gen_range(0..200)));
    (
        Vec::from_iter(noise.chain(about.iter().map(|it| it.to_string()))).join(" "),
        about.join("|"),
    )
}
