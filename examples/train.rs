//! Fits one method on all rows of a file, and can save the model.

mod common;

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use common::report::Reporting;
use common::{Embedding, Limiting, Outcome, Preparing, Reading, Running, Subsetting};
use linfa_multilabel::analysis::{rare_features, stand_ins};
use linfa_multilabel::metrics::Metric;
use linfa_multilabel::validation::{Folds, out_of_fold};
use linfa_multilabel::{
    AnyModel, Blend, ClassifierChain, Error, Estimator, MultiLabelModel, Pipeline, Refit, Shard,
    Share, Warning, io, load_with, presets, save,
};
use serde_json::json;

/// The longest selection or order that is printed by name.
const MOST_LISTED: usize = 100;

/// Fits one multi-label method on all rows of a file.
#[derive(Parser)]
#[command(name = "train")]
struct Options {
    /// A CSV, JSON, workbook, Parquet, Arrow, ARFF, LIBSVM or fastText file
    file: PathBuf,
    /// The method to fit [default: auto]
    #[arg(long, value_parser = presets::names().collect::<Vec<_>>())]
    method: Option<String>,
    /// What `auto` tunes for, such as subset_accuracy or macro_auc [default: example_f1]
    #[arg(long, value_name = "NAME")]
    metric: Option<Metric>,
    /// Write the model to this file
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,
    /// Write the odds ratios, with their intervals and q-values, to this file
    #[arg(long, value_name = "FILE.csv", conflicts_with_all = ["shard", "add_to"])]
    odds: Option<PathBuf>,
    /// Fit and save only share I of N, counted from 0 or from 1. `join` makes the model
    #[arg(long, value_name = "I/N", requires = "save", conflicts_with = "report")]
    shard: Option<Shard>,
    /// Keep this model's links, and fit only the labels that it lacks. Name the method that fitted it
    #[arg(long, value_name = "MODEL", conflicts_with = "report")]
    add_to: Option<PathBuf>,
    /// Fit with this model's method, choices and order of labels. If it is from before 0.3, name its method too
    #[arg(long, value_name = "MODEL")]
    #[arg(conflicts_with_all = ["shard", "add_to", "top_labels"])]
    refit: Option<PathBuf>,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    embedding: Embedding,
    #[command(flatten)]
    preparing: Preparing,
    #[command(flatten)]
    subsetting: Subsetting,
    #[command(flatten)]
    limiting: Limiting,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    reading: Reading,
}

fn main() -> ExitCode {
    common::run(train)
}

/// `None` if the model does not record its method, and the options name one.
fn refit(model: &AnyModel, options: &Options) -> Outcome<Option<Refit>> {
    let refit = match presets::refit(model) {
        Err(Error::Unsupported { what, .. }) if options.method.is_none() => {
            return Err(
                format!("{what}; name it with --method, to keep the order of the labels").into(),
            );
        }
        Err(Error::Unsupported { .. }) => {
            common::warn([
                "the model does not record its choices, so only its columns and the order of its labels are kept",
            ]);
            return Ok(None);
        }
        refit => refit?,
    };
    if options.method.is_some() || options.metric.is_some() || options.preparing.changes_method() {
        common::warn([
            "--refit keeps the model's method and metric, so the options for those are not used",
        ]);
    }
    Ok(Some(
        (options.preparing.rule().into_iter()).try_fold(refit, Refit::rule)?,
    ))
}

fn train(options: Options) -> Outcome<String> {
    options.running.start_threads()?;
    let (file, model_file) = (Some(&*options.file), options.save.as_deref());
    common::require_spare("--save", model_file, &[file])?;
    common::require_spare("--report", options.reporting.file(), &[file, model_file])?;
    let others = [file, model_file, options.reporting.file()];
    common::require_spare("--odds", options.odds.as_deref(), &others)?;
    let mut name = options.method.as_deref().unwrap_or("auto");
    let metric = options.metric.clone().unwrap_or(Metric::example_f1());
    let mut method = (options.preparing).method(name, &metric, options.running.seed)?;
    let (base, mut reading) = (options.add_to.as_ref(), options.reading.options());
    let mut shard = options.shard.clone().map_or(Shard::new(1, 1), Ok)?;
    let encoder = options.embedding.open()?;
    let decoders = common::decoders(encoder.clone());
    if let Some(base) = base.map(|path| load_with(path, &decoders)).transpose()? {
        reading = reading.like(base.schema());
        shard = shard.adding_to(base);
    }
    if let Some(path) = &options.refit {
        let earlier = load_with(path, &decoders)?;
        reading = reading.refit(earlier.schema());
        if let Some(refit) = refit(&earlier, &options)? {
            (method, name) = (refit.boxed(), "the model's method");
        }
    }
    let data = reading.read(&options.file)?;
    let takes_labels = base.is_some() || options.refit.is_some();
    let is_wanted = |it: &&Warning| !(takes_labels && matches!(it, Warning::UnseenLabels { .. }));
    common::warn(data.warnings().iter().filter(is_wanted));
    let data = common::with_encoder(options.subsetting.apply(data)?, encoder)?;

    let watched = || options.limiting.apply(common::with_progress(&data)?);

    let start = Instant::now();
    if let (Some(_), Some(path)) = (&options.shard, model_file) {
        common::require_spare("--save", model_file, &[options.add_to.as_deref()])?;
        let share = shard.fit(&method, &watched()?)?;
        let seconds = start.elapsed().as_secs_f64();
        share.save(path)?;
        return Ok(match options.running.json {
            true => json!({ "method": name, "shard": shard.to_string(), "fit_seconds": seconds })
                .to_string(),
            false => format!(
                "Fitted {share} of {name} in {seconds:.3} s\nsaved to       {}",
                path.display()
            ),
        });
    }
    let model = match base {
        Some(_) => Share::join_with([shard.fit(&method, &watched()?)?], &decoders)?,
        None => method.fit(&watched()?)?,
    };
    let seconds = start.elapsed().as_secs_f64();
    let name_of = |at: usize| model.schema().feature(at).name.unwrap_or(at.to_string());
    let names: Vec<String> = model.selected_features().into_iter().map(name_of).collect();
    let is_short = names.len() < model.nfeatures() && names.len() <= MOST_LISTED;
    let mut warnings = model.warnings();
    warnings.retain(|warning| !data.warnings().contains(warning));
    if is_short {
        warnings.extend(rare_features(&model, &data)?);
    }
    common::warn(warnings);
    if let Some(path) = &options.save {
        save(&model, path)?;
    }
    if let Some(path) = &options.odds {
        let odds = options.reporting.odds().estimate(&model, &watched()?)?;
        common::warn(&odds.notes);
        let labels = odds.labels.iter();
        common::warn(
            labels.flat_map(|it| it.notes.iter().map(|note| format!("{}: {note}", it.label))),
        );
        io::write_odds(path, &odds)?;
    }
    let selected = names.len();
    let section = std::iter::once_with(|| {
        let folds = Folds::stratified(5).seed(options.running.seed);
        Ok((
            name,
            model.clone(),
            out_of_fold(&method, &watched()?, &folds)?,
        ))
    });
    let source = options.file.to_string_lossy();
    (options.reporting).write(
        (&source, &data, &watched()?),
        (
            "out of fold, in 5 stratified folds",
            options.preparing.zero_division(),
        ),
        section,
    )?;

    let (rows, features, labels) = (data.nrows(), model.nfeatures(), data.nlabels());
    let mut report = json!({
        "method": name, "rows": rows, "features": features, "labels": labels,
        "fit_seconds": seconds, "selected_features": selected, "selected_names": names,
    });
    let mut text = format!(
        "Fitted {name} to {rows} rows and {labels} labels in {seconds:.3} s\nfeatures used  {selected} of {features}\n"
    );
    if is_short && selected > 0 {
        let list = stand_ins(&model, &watched()?)?;
        let entries = Vec::from_iter(list.iter().map(ToString::to_string));
        writeln!(text, "selected       {}", entries.join(", "))?;
        for entry in list.iter().filter(|it| !it.others.is_empty()) {
            let others = entry.others.iter().map(|it| name_of(it.0.index));
            report["stand_ins"][name_of(entry.feature.index)] = others.collect();
        }
    }
    let inner = model.downcast_ref().map_or(&model, Pipeline::model);
    if let Some(chain) = inner.downcast_ref::<ClassifierChain>() {
        report["order"] = chain.order().into();
        report["margin_cost"] = chain.margin_cost().into();
        let names: Vec<String> = chain
            .order()
            .iter()
            .map(|&label| model.schema().label(label).to_string())
            .collect();
        let has_parents = chain.links().iter().any(|link| !link.parents().is_empty());
        if has_parents && names.len() <= MOST_LISTED {
            writeln!(text, "order          {}", names.join(", "))?;
        }
        if let Some(cost) = chain.margin_cost().filter(|_| has_parents) {
            writeln!(text, "margin cost    {cost:.3}")?;
        }
    }
    if let Some(blend) = inner.downcast_ref::<Blend>() {
        report["choices"] = blend.choices().into();
        (blend.choices().iter())
            .try_for_each(|choice| writeln!(text, "chose          {choice}"))?;
    }
    let thresholds = model.downcast_ref().and_then(Pipeline::thresholds);
    if let (Some(&[threshold, ..]), Some(_)) = (thresholds, options.preparing.rule()) {
        report["threshold"] = threshold.into();
        writeln!(
            text,
            "threshold      {threshold:.4}, which --min-precision sets in place of the method's rule"
        )?;
    }
    if let Some(path) = &options.save {
        writeln!(text, "saved to       {}", path.display())?;
    }
    if let Some(path) = &options.odds {
        writeln!(text, "odds ratios    {}", path.display())?;
    }
    if let Some(path) = options.reporting.file() {
        writeln!(text, "report         {}", path.display())?;
    }
    Ok(if options.running.json {
        report.to_string()
    } else {
        text
    })
}
