//! Scores methods by cross-validation or on a test file. With no file, it uses synthetic data.

mod common;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Parser, ValueEnum};
use common::report::{Reporting, Section};
use common::{Embedding, Limiting, Outcome, Preparing, Reading, Running, Subsetting};
use linfa_multilabel::metrics::{Metric, ZeroDivision};
use linfa_multilabel::synthetic::ChainData;
use linfa_multilabel::validation::{self, Contender, Folds, compare, out_of_fold};
use linfa_multilabel::{
    AnyEstimator, AsTrainingSet, Encoder, MultiLabelData, MultiLabelModel, TrainingSet, presets,
};
use serde_json::{Value, json};

/// Scores multi-label methods on the same folds, or on a test file.
#[derive(Parser)]
#[command(name = "evaluate")]
struct Options {
    /// A CSV, JSON, workbook, Parquet, Arrow, ARFF, LIBSVM or fastText file [default: built-in synthetic data]
    file: Option<PathBuf>,
    /// The methods to compare
    #[arg(
        long,
        value_name = "A,B",
        value_delimiter = ',',
        default_value = "auto,br,cc,gcc,ecc,cc-greedy,cc-dp,ccnet"
    )]
    #[arg(value_parser = presets::names().collect::<Vec<_>>())]
    method: Vec<String>,
    /// The number of folds
    #[arg(long, value_name = "K", default_value_t = 5)]
    folds: usize,
    /// How rows are dealt to folds
    #[arg(long, default_value = "stratified")]
    split: Split,
    /// Train on FILE and score on this file, in place of folds
    #[arg(long, value_name = "TEST", requires = "file")]
    #[arg(conflicts_with_all = ["folds", "split", "top_labels", "drop_unlabelled"])]
    test: Option<PathBuf>,
    /// What `auto` tunes for, such as subset_accuracy or macro_auc. It is reported too
    #[arg(long, value_name = "NAME", default_value = "example_f1")]
    metric: Metric,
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

#[derive(Clone, Copy, ValueEnum)]
enum Split {
    /// Each fold gets its share of every label
    Stratified,
    /// Row i, from 0, is tested in fold i mod K
    Modulo,
}

fn main() -> ExitCode {
    common::run(evaluate)
}

fn evaluate(options: Options) -> Outcome<String> {
    options.running.start_threads()?;
    let inputs = [options.file.as_deref(), options.test.as_deref()];
    common::require_spare("--report", options.reporting.file(), &inputs)?;
    let seed = options.running.seed;
    let data = options.subsetting.apply(match &options.file {
        Some(file) => common::read(&options.reading.options(), file)?,
        None => ChainData::new(600, 30, 6).seed(seed).generate()?,
    })?;
    let encoder = options.embedding.open()?;
    let data = common::with_encoder(data, encoder.clone())?;
    let named = |name: &String| {
        Ok((
            name.clone(),
            options.preparing.method(name, &options.metric, seed)?,
        ))
    };
    let mut metrics = vec![
        Metric::example_f1(),
        Metric::macro_f1(),
        Metric::micro_f1(),
        Metric::subset_accuracy(),
        Metric::hamming_loss(),
    ];
    if options.preparing.rule().is_some() {
        metrics.extend([Metric::micro_precision(), Metric::micro_recall()]);
    }
    let is_new = |wanted: &Metric| metrics.iter().all(|it| it.name() != wanted.name());
    metrics.extend(Some(options.metric.clone().trained_on(&data)?).filter(is_new));
    let study = Study {
        source: (options.file.as_ref())
            .map_or("Synthetic data".into(), |it| it.display().to_string()),
        methods: options.method.iter().map(named).collect::<Outcome<_>>()?,
        options: &options,
        encoder,
        data,
        metrics: metrics
            .into_iter()
            .map(|it| it.zero_division(options.preparing.zero_division()))
            .collect(),
    };
    let (mut report, table) = match &options.test {
        Some(file) => study.on_test_file(file)?,
        None => study.in_folds()?,
    };

    let Study { source, data, .. } = study;
    let (rows, features, labels) = (data.nrows(), data.nfeatures(), data.nlabels());
    if options.running.json {
        for (key, count) in [("rows", rows), ("features", features), ("labels", labels)] {
            report[key] = count.into();
        }
        return Ok(report.to_string());
    }
    Ok(format!(
        "{source}: {rows} rows, {}, {labels} labels\n{table}",
        common::features_in_words(&data)
    ))
}

struct Study<'a> {
    options: &'a Options,
    source: String,
    data: MultiLabelData,
    encoder: Option<Arc<dyn Encoder>>,
    methods: Vec<(String, AnyEstimator)>,
    metrics: Vec<Metric>,
}

/// The scores, as JSON and as text.
type Scores = (Value, String);

impl Study<'_> {
    fn rule(&self) -> ZeroDivision {
        self.options.preparing.zero_division()
    }

    fn watched(&self) -> Outcome<TrainingSet<'_>> {
        (self.options.limiting).apply(common::with_progress(&self.data)?)
    }

    fn report<'a>(
        &self,
        how: &str,
        sections: impl Iterator<Item = Outcome<Section<'a>>>,
    ) -> Outcome {
        (self.options.reporting).write(
            (&self.source, &self.data, &self.watched()?),
            (how, self.rule()),
            sections,
        )
    }

    fn in_folds(&self) -> Outcome<Scores> {
        let count = self.options.folds;
        let folds = match self.options.split {
            Split::Stratified => Folds::stratified(count).seed(self.options.running.seed),
            Split::Modulo => Folds::modulo(count),
        };
        let comparison = compare(&self.methods, &self.watched()?, &folds, &self.metrics)?;
        let warnings = (comparison.contenders().iter())
            .flat_map(|method| method.result.warnings())
            .filter(|(_, warning)| !self.data.warnings().contains(warning))
            .map(|(fold, warning)| format!("fold {fold}: {warning}"));
        common::warn(warnings.collect::<BTreeSet<_>>());
        let sections = self.methods.iter().map(|(name, method)| {
            let data = self.watched()?;
            Ok((
                &**name,
                method.fit(&data)?,
                out_of_fold(method, &data, &folds)?,
            ))
        });
        self.report(&format!("out of fold, in {count} folds"), sections)?;

        let methods: Vec<Value> = comparison
            .contenders()
            .iter()
            .map(|it| to_json(it, &self.metrics))
            .collect();
        Ok((
            json!({ "folds": count, "methods": methods }),
            format!(
                "Mean ± standard deviation over {count} folds; in F1, {}\n\n{comparison}",
                self.rule()
            ),
        ))
    }

    fn on_test_file(&self, file: &Path) -> Outcome<Scores> {
        let reading = self.options.reading.options();
        let trained = self.data.as_training_set()?;
        let test = common::read(&reading.like(trained.schema()), file)?;
        // The methods then share the test rows' vectors too.
        let test = common::with_encoder(test, self.encoder.clone())?;
        validation::require_held_out(trained.schema(), &test)?;
        let how = format!("on the {} rows of {}", test.nrows(), file.display());
        let mut text = format!("Scored {how}; in F1, {}\n\n{:12}", self.rule(), "method");
        (self.metrics.iter()).try_for_each(|metric| write!(text, "{:>17}", metric.name()))?;
        text += "  selected_features";
        let (mut methods, mut sections) = (Vec::new(), Vec::new());
        for (name, method) in &self.methods {
            let model = method.fit(&self.watched()?)?;
            common::warn((model.warnings().iter()).filter(|it| !self.data.warnings().contains(it)));
            let scores = validation::score(&model, &test, &self.metrics)?;
            let selected = model.selected_features().len();
            let mut object = json!({ "name": name, "selected_features": selected });
            write!(text, "\n{name:12}")?;
            for (metric, score) in self.metrics.iter().zip(scores) {
                object[metric.name()] = score.into();
                write!(text, "{score:17.3}")?;
            }
            write!(text, "{selected:19}")?;
            methods.push(object);
            if self.options.reporting.file().is_some() {
                let held_out = validation::evaluate(&model, &test)?;
                sections.push(Ok((&**name, model, held_out)));
            }
        }
        self.report(&how, sections.into_iter())?;
        Ok((
            json!({ "test_rows": test.nrows(), "methods": methods }),
            text,
        ))
    }
}

fn to_json(method: &Contender, metrics: &[Metric]) -> Value {
    let mut object = json!({ "name": method.name });
    let selected = method.result.selected_features();
    let scores = metrics.iter().map(Metric::name).zip(method.result.scores());
    for (name, scores) in scores.chain([(selected.name(), selected)]) {
        object[name] = scores.mean().into();
        object[format!("{name}_std")] = scores.std_dev().into();
    }
    object
}
