//! This crate's side of `benches/compare`: does one piece of work on one file, and prints JSON.

use std::fmt::Write;
use std::hint::black_box;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::{Parser, ValueEnum};
use linfa_multilabel::metrics::{Metric, ZeroDivision};
use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::validation::{Folds, cross_validate};
use linfa_multilabel::{
    AsTrainingSet, BinaryRelevance, BoostedTrees, ChainParams, ClassifierChain, ExtraTrees,
    Features, LabelForest, MultiLabelData, MultiLabelModel, Pipeline, Stage, Tagger, Vectoriser,
    io, presets,
};
use serde_json::{Value, json};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
struct Options {
    file: PathBuf,
    work: Work,
    #[arg(long)]
    top_labels: Option<usize>,
    /// The label columns of a CSV table.
    #[arg(long)]
    labels: Option<String>,
    #[arg(long, default_value_t = 1)]
    threads: usize,
    /// What `auto` aims at.
    #[arg(long, default_value = "example_f1")]
    metric: Metric,
    /// The CSV file whose texts `tag` is timed on.
    #[arg(long)]
    strings: Option<PathBuf>,
    /// Where `export` writes.
    #[arg(long, default_value = ".")]
    folder: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
enum Work {
    Export,
    Count,
    Cc,
    CcDp,
    Ccnet,
    Predict,
    Forest,
    Boosted,
    Auto,
    AutoTimes,
    Words,
    Characters,
    Tag,
}

fn main() -> Outcome<()> {
    let options = Options::parse();
    rayon::ThreadPoolBuilder::new()
        .num_threads(options.threads)
        .use_current_thread()
        .build_global()?;
    let mut data = match options.work {
        Work::Words | Work::Characters | Work::Tag => read_text(&options.file)?,
        _ => (io::ReadOptions::new().labels(&options.labels)).read(&options.file)?,
    };
    if let Some(count) = options.top_labels {
        data = data.top_labels(count)?;
    }
    let result = match options.work {
        Work::Export => export(&data, &options.folder)?,
        Work::Count => json!({ "links": published_links(&data)? }),
        Work::Cc => time_svm_fit(&presets::cc(), &data)?,
        Work::CcDp => time_svm_fit(&presets::cc_dp(), &data)?,
        Work::Ccnet => json!({ "seconds": best_seconds(|| presets::ccnet().fit(&data))?.0 }),
        Work::Predict => time_predictions(&presets::cc().fit(&data)?, &data)?,
        Work::AutoTimes => {
            let (seconds, model) =
                best_seconds(|| presets::auto(options.metric.clone()).fit(&data))?;
            let mut times = time_predictions(&model, &data)?;
            times["seconds"] = seconds.into();
            times
        }
        Work::Forest => {
            let forest = LabelForest::params(ExtraTrees::new());
            json!({ "seconds": best_seconds(|| forest.fit(&data))?.0 })
        }
        Work::Boosted => time_boosted_fit(&data)?,
        Work::Auto => {
            // The peers are scored by scikit-learn.
            let metric = options.metric.zero_division(ZeroDivision::Zero);
            let (start, auto) = (Instant::now(), presets::auto(metric.clone()));
            let result = cross_validate(&auto, &data, &Folds::modulo(5), &[metric])?;
            json!({ "score": result.scores()[0].mean(), "seconds": start.elapsed().as_secs_f64() })
        }
        Work::Words => time_text_fit(Vectoriser::words(), &data)?,
        Work::Characters => time_text_fit(Vectoriser::new(), &data)?,
        Work::Tag => time_tagging(&data, &options.strings.ok_or("`tag` needs --strings")?)?,
    };
    println!("{result}");
    Ok(())
}

/// The best of at least three runs, and of as many as fit in a second.
fn best_seconds<T>(mut work: impl FnMut() -> linfa_multilabel::Result<T>) -> Outcome<(f64, T)> {
    let (begun, mut best) = (Instant::now(), f64::INFINITY);
    for run in 1.. {
        let start = Instant::now();
        let result = black_box(work()?);
        best = best.min(start.elapsed().as_secs_f64());
        if run >= 3 && begun.elapsed().as_secs() >= 1 {
            return Ok((best, result));
        }
    }
    unreachable!("the loop has no end")
}

/// The links that CC-DP fits as published, which are the steps that its search reports.
fn published_links(data: &MultiLabelData) -> Outcome<usize> {
    let mut links = 0;
    presets::cc_dp().fit(&data.as_training_set()?.with_observer(|progress| {
        if progress.stage == Stage::Ordering {
            links = progress.done;
        }
        ControlFlow::Continue(())
    }))?;
    Ok(links)
}

fn time_svm_fit(params: &ChainParams, data: &MultiLabelData) -> Outcome<Value> {
    let (seconds, model) = best_seconds(|| params.fit(data))?;
    Ok(
        json!({ "seconds": seconds, "objective": objective(&model, data.records(), data.targets()?) }),
    )
}

/// The SVM objective at C = 1, summed over the links that were fitted.
fn objective(model: &ClassifierChain, x: &Features<'_>, y: &Array2<bool>) -> f64 {
    let mut total = 0.0;
    for link in model
        .links()
        .iter()
        .filter(|link| link.constant_value().is_none())
    {
        let linear = link.model().as_linear().expect("an SVM is linear");
        let weights = linear.weights();
        total += (weights.dot(&weights) + linear.intercept().powi(2)) / 2.0;
        for row in 0..x.nrows() {
            let parents = link.parents().iter().enumerate();
            let inputs = x
                .row(row)
                .chain(parents.map(|(at, &parent)| (x.ncols() + at, f64::from(y[[row, parent]]))));
            let score = linear.intercept()
                + inputs
                    .map(|(input, value)| value * weights[input])
                    .sum::<f64>();
            let margin = if y[[row, link.label()]] {
                score
            } else {
                -score
            };
            total += (1.0 - margin).max(0.0).powi(2);
        }
    }
    total
}

/// `peers/boosted.py` gives LightGBM the same settings.
fn time_boosted_fit(data: &MultiLabelData) -> Outcome<Value> {
    let params = BinaryRelevance::params(BoostedTrees::new().trees(100).early_stopping(None));
    let (test, train): (Vec<_>, Vec<_>) = (0..data.nrows()).partition(|row| row % 5 == 0);
    let (test, train) = (data.select_rows(&test)?, data.select_rows(&train)?);
    let (seconds, model) = best_seconds(|| params.fit(&train))?;
    let errors = model.probabilities(&test)? - test.targets()?.mapv(f64::from);
    Ok(json!({ "seconds": seconds, "brier": errors.pow2().mean() }))
}

fn time_predictions(model: &dyn MultiLabelModel, data: &MultiLabelData) -> Outcome<Value> {
    const ROWS: usize = 200;
    let rows = (0..ROWS).map(|row| data.records().select_rows(&[row % data.nrows()]));
    let rows = rows.collect::<Result<Vec<_>, _>>()?;
    let (batch, _) = best_seconds(|| model.try_predict(data.records()))?;
    let (each, ()) = best_seconds(|| {
        rows.iter()
            .try_for_each(|row| model.try_predict(row).map(|labels| drop(black_box(labels))))
    })?;
    Ok(json!({ "batch_seconds": batch, "row_seconds": each / ROWS as f64 }))
}

fn read_text(file: &Path) -> linfa_multilabel::Result<MultiLabelData> {
    io::ReadOptions::new()
        .id("id")
        .text(["text"])
        .tags("tags")
        .read(file)
}

fn time_text_fit(vectoriser: Vectoriser, data: &MultiLabelData) -> Outcome<Value> {
    let params =
        Pipeline::params(presets::br()).vectoriser(vectoriser.min_rows(2).max_terms(usize::MAX));
    let (seconds, model) = best_seconds(|| params.fit(data))?;
    Ok(json!({ "seconds": seconds, "terms": model.nfeatures() }))
}

fn time_tagging(data: &MultiLabelData, strings: &Path) -> Outcome<Value> {
    let (tagger, test) = (
        Tagger::new(presets::auto(Metric::micro_f1()).fit(data)?),
        read_text(strings)?,
    );
    let texts =
        Vec::from_iter((0..test.nrows()).filter_map(|row| test.records().text(row, "text")));
    let tag = |text: &&str| tagger.top(text, 3).map(|tags| drop(black_box(tags)));
    let (seconds, ()) = best_seconds(|| texts.iter().try_for_each(tag))?;
    Ok(json!({ "seconds": seconds / texts.len() as f64 }))
}

fn export(data: &MultiLabelData, folder: &Path) -> Outcome<Value> {
    let labels = Features::from(data.targets()?.mapv(f64::from));
    for (name, matrix) in [("x.mtx", data.records()), ("y.mtx", &labels)] {
        let matrix = matrix.to_sparse();
        let mut text = String::from("%%MatrixMarket matrix coordinate real general\n");
        writeln!(text, "{} {} {}", matrix.rows(), matrix.cols(), matrix.nnz())?;
        for (value, (row, column)) in &matrix {
            writeln!(text, "{} {} {value}", row + 1, column + 1)?;
        }
        std::fs::write(folder.join(name), text)?;
    }
    Ok(json!({ "sparse": data.records().is_sparse() }))
}
