//! The options and the error handling that the command-line examples share.

// Each example uses a part of this module.
#![allow(dead_code)]

#[macro_use]
mod output;
pub mod report;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Args, Parser, ValueEnum};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use linfa_multilabel::io::{BlankLabels, Format, ReadOptions};
use linfa_multilabel::metrics::{Metric, ZeroDivision};
use linfa_multilabel::transform::Impute;
use linfa_multilabel::{
    AnyEstimator, AsTrainingSet, Column, DecisionRule, ElasticNet, Encoder, Error, Estimator,
    FeatureControl, FitLimit, MultiLabelData, Pipeline, Stage, TrainingSet, presets,
    require_writable,
};

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// Leave these columns out
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    ignore: Vec<String>,
    /// The columns that hold free text
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    text: Vec<String>,
    /// The column that names each row. It is no feature, and `predict` writes it first
    #[arg(long, value_name = "COLUMN")]
    id: Option<String>,
    /// The column whose equal values mark rows that belong together, such as a patient's visits
    #[arg(long, value_name = "COLUMN")]
    groups: Option<String>,
    /// The columns that hold the labels, by name or as a pattern such as 'Class*'
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    labels: Vec<String>,
    /// The first N columns are the labels, or if N is negative the last
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    label_count: Option<isize>,
    /// The column or columns that list each row's tags
    #[arg(long, value_name = "A,B")]
    tags: Option<String>,
    /// A file with every tag on a line, and an optional description after a tab. A tag needs no row
    #[arg(long, value_name = "FILE")]
    tag_list: Option<PathBuf>,
    /// A CSV file with the columns `child` and `parent`, or Mulan's XML. A child implies its parent
    #[arg(long, value_name = "FILE")]
    hierarchy: Option<PathBuf>,
    /// Labels of which a row has at most one. Give it once for each group
    #[arg(long, value_name = "A,B")]
    exclusive: Vec<String>,
    /// What an empty label cell means [default: unknown, but an empty cell of tags has none]
    #[arg(long, value_name = "absent|unknown")]
    blank_labels: Option<BlankLabels>,
    /// A label value that means unknown
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true)]
    unknown_label: Option<String>,
    /// Further label values that mean present, such as WAHR
    #[arg(
        long,
        value_name = "A,B",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    true_label: Vec<String>,
    /// Further label values that mean absent
    #[arg(
        long,
        value_name = "A,B",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    false_label: Vec<String>,
    /// A numeric label is present if it is at least T
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    label_threshold: Option<f64>,
    /// The sheet of a workbook [default: the only one with data]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The first line of the CSV file or the sheet is a row. Its columns are named 1, 2, ...
    #[arg(long)]
    no_header: bool,
    /// The file has no labels
    #[arg(long)]
    unlabelled: bool,
    /// arff, libsvm, csv, tsv, json or fasttext [default: by content or name]
    #[arg(long)]
    format: Option<Format>,
    /// Mulan's label file [default: the one beside the data]
    #[arg(long, value_name = "FILE")]
    xml: Option<PathBuf>,
    /// Columns to read as categories even if they hold numbers
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    categorical: Vec<String>,
    /// Columns to keep as features even if they look like ids or free text
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    as_features: Vec<String>,
    /// Further marks for a missing cell, such as -999
    #[arg(
        long,
        value_name = "A,B",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    missing: Vec<String>,
    /// Rows with the same id, or else the same features, are one row with all their labels
    #[arg(long, value_name = "false", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    merge_rows: Option<bool>,
    /// 1/2/2021 is the first of February, or with =false the second of January
    #[arg(long, value_name = "false", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    day_first: Option<bool>,
    /// Categories and tags that differ only in case, Unicode form or spacing are different
    #[arg(long)]
    exact_spelling: bool,
    /// The file's encoding, such as gbk or windows-1252 [default: by its byte-order mark, else UTF-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The character between CSV cells, or "tab"
    #[arg(long, value_name = "CHAR", value_parser = character)]
    delimiter: Option<char>,
    /// The decimal mark of a CSV file
    #[arg(long, value_name = "CHAR")]
    decimal: Option<char>,
    /// What stands between the tags in a cell, such as " AND ", or "tab"
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    tag_separator: Option<String>,
    /// The index of a LIBSVM file's first feature, 0 or 1
    #[arg(long, value_name = "N")]
    index_base: Option<usize>,
    /// The number of features of a LIBSVM file
    #[arg(long, value_name = "N")]
    nfeatures: Option<usize>,
    /// The number of labels of a LIBSVM file
    #[arg(long, value_name = "N")]
    nlabels: Option<usize>,
}

fn character(text: &str) -> Result<char, std::char::ParseCharError> {
    with_tab(text).parse()
}

/// A tab is hard to type in a shell.
fn with_tab(text: &str) -> &str {
    match text {
        "tab" | "\\t" => "\t",
        _ => text,
    }
}

impl Reading {
    /// The options for rows to predict. Any labels in the file play no part, so nothing about them is asked.
    pub fn options_to_predict(&self) -> ReadOptions {
        let locates_labels =
            !self.labels.is_empty() || self.tags.is_some() || self.label_count.is_some();
        self.options()
            .unlabelled(self.unlabelled || !locates_labels)
            .blank_labels(self.blank_labels.unwrap_or(BlankLabels::Unknown))
            .merge_rows(self.merge_rows.unwrap_or(false))
    }

    pub fn options(&self) -> ReadOptions {
        fn set<T>(
            options: ReadOptions,
            value: Option<T>,
            setter: fn(ReadOptions, T) -> ReadOptions,
        ) -> ReadOptions {
            value.into_iter().fold(options, setter)
        }
        let mut options = ReadOptions::new()
            .ignore(&self.ignore)
            .text(&self.text)
            .labels(&self.labels)
            .unlabelled(self.unlabelled)
            .no_header(self.no_header)
            .as_features(&self.as_features)
            .missing(&self.missing)
            .true_label(&self.true_label)
            .false_label(&self.false_label)
            .exclusive(self.exclusive.iter().map(|group| group.split(',')))
            .exact_spelling(self.exact_spelling)
            .categorical(&self.categorical);
        options = set(options, self.merge_rows, ReadOptions::merge_rows);
        options = set(options, self.day_first, ReadOptions::day_first);
        options = set(options, self.encoding.as_ref(), ReadOptions::encoding);
        options = set(options, self.id.as_ref(), ReadOptions::id);
        options = set(options, self.groups.as_ref(), ReadOptions::groups);
        options = set(options, self.tags.as_ref(), ReadOptions::tags);
        options = set(options, self.tag_list.as_ref(), ReadOptions::tag_list);
        options = set(options, self.hierarchy.as_ref(), ReadOptions::hierarchy);
        options = set(options, self.label_count, ReadOptions::label_count);
        options = set(options, self.blank_labels, ReadOptions::blank_labels);
        options = set(
            options,
            self.unknown_label.as_ref(),
            ReadOptions::unknown_label,
        );
        options = set(options, self.format, ReadOptions::format);
        options = set(options, self.xml.as_ref(), ReadOptions::xml);
        options = set(options, self.delimiter, ReadOptions::delimiter);
        options = set(options, self.decimal, ReadOptions::decimal);
        let separator = self.tag_separator.as_deref().map(with_tab);
        options = set(options, separator, ReadOptions::tag_separator);
        options = set(options, self.label_threshold, ReadOptions::label_threshold);
        options = set(options, self.sheet.as_ref(), ReadOptions::sheet);
        options = set(options, self.index_base, ReadOptions::index_base);
        options = set(options, self.nfeatures, ReadOptions::nfeatures);
        set(options, self.nlabels, ReadOptions::nlabels)
    }
}

#[derive(Args)]
pub struct Embedding {
    /// A pretrained sentence encoder, to use beside the terms. `predict` and `join` need it only if the folder has moved
    #[arg(long, value_name = "FOLDER")]
    encoder: Option<PathBuf>,
}

impl Embedding {
    #[cfg(feature = "encoder")]
    pub fn open(&self) -> Outcome<Option<Arc<dyn Encoder>>> {
        let Some(folder) = &self.encoder else {
            return Ok(None);
        };
        let encoder = linfa_multilabel::SentenceTransformer::open(folder)?;
        Ok(Some(Arc::new(encoder)))
    }

    #[cfg(not(feature = "encoder"))]
    pub fn open(&self) -> Outcome<Option<Arc<dyn Encoder>>> {
        match self.encoder {
            Some(_) => Err(
                "--encoder needs the cargo feature `encoder`: run with --features encoder".into(),
            ),
            None => Ok(None),
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Subsetting")]
pub struct Subsetting {
    /// Keep the N most frequent labels, in file order
    #[arg(long, value_name = "N")]
    top_labels: Option<usize>,
    /// Then drop the rows that have no label left
    #[arg(long)]
    drop_unlabelled: bool,
}

impl Subsetting {
    pub fn apply(&self, mut data: MultiLabelData) -> Outcome<MultiLabelData> {
        if let Some(count) = self.top_labels {
            data = data.top_labels(count)?;
        }
        if self.drop_unlabelled {
            data = data.drop_unlabelled()?;
        }
        Ok(data)
    }
}

#[derive(Args)]
pub struct Preparing {
    /// What 0/0 counts as, in scores and in tuning. `zero` is scikit-learn's rule [default: a row that is
    /// rightly left empty scores 1, and a label that is never true or predicted is skipped]
    #[arg(long, value_name = "zero|one|skip")]
    zero_division: Option<ZeroDivision>,
    /// Fill in missing features with this statistic of the training rows
    #[arg(long, value_name = "HOW")]
    impute: Option<Fill>,
    /// Always keep these columns, unpenalised (short-list, ccnet and br-net)
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    keep: Vec<String>,
    /// Select all of a categorical column's levels or none (the same methods)
    #[arg(long)]
    levels_together: bool,
    /// Predict only tags that are right at least this often. A quarter of the rows is held out to show that
    #[arg(long, value_name = "P")]
    min_precision: Option<f64>,
    /// The confidence with which --min-precision holds [default: 0.9]
    #[arg(long, value_name = "C", requires = "min_precision")]
    confidence: Option<f64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Fill {
    Mean,
    Median,
    MostFrequent,
}

impl Preparing {
    pub fn zero_division(&self) -> ZeroDivision {
        self.zero_division.unwrap_or_default()
    }

    /// The preset of this name, in a pipeline if it needs a step. Only `auto` aims at `metric`.
    pub fn method(&self, name: &str, metric: &Metric, seed: u64) -> Outcome<AnyEstimator> {
        let control = FeatureControl::new()
            .keep(&self.keep)
            .levels_together(self.levels_together);
        let net = ElasticNet::new().control(control.clone());
        let (is_plain, rule) = (control == FeatureControl::new(), self.zero_division());
        let method = match name {
            "auto" if is_plain => presets::auto(metric.clone().zero_division(rule))
                .seed(seed)
                .boxed(),
            "auto-f1" if is_plain => presets::auto_f1().zero_division(rule).seed(seed).boxed(),
            _ if is_plain => presets::by_name(name, seed)?,
            "short-list" => presets::short_list().control(control).boxed(),
            "ccnet" => presets::ccnet().learner(net).boxed(),
            "br-net" => presets::br_net().learner(net).boxed(),
            _ => {
                let options = "--keep and --levels-together";
                return Err(
                    format!("{options} are for short-list, ccnet and br-net, not {name}").into(),
                );
            }
        };
        if self.impute.is_none() && self.min_precision.is_none() {
            return Ok(method);
        }
        let pipeline = Pipeline::params(method).rule(self.rule().unwrap_or_default());
        Ok(match self.impute {
            None => pipeline,
            Some(Fill::Mean) => pipeline.step(Impute::mean()),
            Some(Fill::Median) => pipeline.step(Impute::median()),
            Some(Fill::MostFrequent) => pipeline.step(Impute::most_frequent()),
        }
        .boxed())
    }

    pub fn changes_method(&self) -> bool {
        self.impute.is_some() || !self.keep.is_empty() || self.levels_together
    }

    pub fn rule(&self) -> Option<DecisionRule> {
        let rule = DecisionRule::new().min_precision(self.min_precision?);
        Some(
            self.confidence
                .into_iter()
                .fold(rule, DecisionRule::confidence),
        )
    }
}

#[derive(Args)]
#[command(next_help_heading = "Running")]
pub struct Running {
    /// Worker threads [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// The seed of the folds and of the random methods
    #[arg(long, value_name = "S", default_value_t = 0)]
    pub seed: u64,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

impl Running {
    pub fn start_threads(&self) -> Outcome {
        let threads = self.threads.map_or(0, usize::from);
        Ok(rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build_global()?)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct Limiting {
    /// Refuse a search of more estimated steps [default: 5e12]
    #[arg(long, value_name = "N")]
    max_work: Option<f64>,
    /// Refuse a model that needs more memory [default: 16 GiB]
    #[arg(long, value_name = "N")]
    max_model_bytes: Option<f64>,
    /// How many distinct rows, or groups, must share whatever a model stores. With 1, it may hold training rows [default: 5]
    #[arg(long, value_name = "N")]
    min_support: Option<usize>,
}

impl Limiting {
    pub fn apply<'a>(&self, mut data: TrainingSet<'a>) -> Outcome<TrainingSet<'a>> {
        if let Some(steps) = self.max_work {
            data = data.with_limit(FitLimit::Work, steps as u64);
        }
        if let Some(bytes) = self.max_model_bytes {
            data = data.with_limit(FitLimit::ModelBytes, bytes as u64);
        }
        if let Some(rows) = self.min_support {
            data = data.with_min_support(rows)?;
        }
        Ok(data)
    }
}

/// Reads a file, and passes on what the reader noticed.
pub fn read(options: &ReadOptions, file: &Path) -> Outcome<MultiLabelData> {
    let data = options.read(file)?;
    warn(data.warnings());
    Ok(data)
}

pub fn with_encoder(
    data: MultiLabelData,
    encoder: Option<Arc<dyn Encoder>>,
) -> Outcome<MultiLabelData> {
    Ok(encoder
        .into_iter()
        .try_fold(data, MultiLabelData::with_encoder)?)
}

#[cfg(feature = "persist")]
pub fn decoders(encoder: Option<Arc<dyn Encoder>>) -> linfa_multilabel::Decoders {
    use linfa_multilabel::Decoders;
    encoder.into_iter().fold(Decoders::new(), Decoders::encoder)
}

/// A text column has no features until a model has learnt its terms.
pub fn features_in_words(data: &MultiLabelData) -> String {
    let columns = data.records().columns().unwrap_or_default();
    match (columns.iter().any(Column::is_text), data.nfeatures()) {
        (true, 0) => "text".into(),
        (true, count) => format!("text with {count} other features"),
        (false, count) => format!("{count} features"),
    }
}

/// Refuses an `option` whose `output` would replace one of the `inputs`, or cannot be written.
pub fn require_spare(option: &str, output: Option<&Path>, inputs: &[Option<&Path>]) -> Outcome {
    let place = |path: &Path| {
        path.canonicalize()
            .or_else(|_| std::path::absolute(path))
            .ok()
    };
    match output.and_then(place) {
        Some(target)
            if inputs
                .iter()
                .flatten()
                .any(|it| place(it) == Some(target.clone())) =>
        {
            Err(format!(
                "{option} names the data file, the model or the report, which it would replace"
            )
            .into())
        }
        _ => Ok(output.map_or(Ok(()), require_writable)?),
    }
}

pub fn warn(warnings: impl IntoIterator<Item = impl std::fmt::Display>) {
    const MOST_SHOWN: usize = 10;
    let mut warnings = warnings.into_iter();
    warnings
        .by_ref()
        .take(MOST_SHOWN)
        .for_each(|warning| note!("warning: {warning}"));
    match warnings.count() {
        0 => {}
        more => note!("warning: and {more} more"),
    }
}

/// Attaches a progress bar, which shows only on a terminal and goes when the data does. A long
/// search is announced in any case.
pub fn with_progress(data: &MultiLabelData) -> Outcome<TrainingSet<'_>> {
    const MANY_LINKS: usize = 100_000;
    let style = ProgressStyle::with_template("{msg:10} {wide_bar} {pos}/{len} {elapsed}")?;
    let bar = ProgressBar::no_length()
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    let mut shown = None;
    Ok(data.as_training_set()?.with_observer(move |progress| {
        if shown.replace(progress) != Some(progress) {
            let (stage, links) = (progress.stage, progress.total);
            if stage == Stage::Ordering && progress.done == 0 && links >= MANY_LINKS {
                let advice = "which may take long (cc-greedy tries fewer than cc-dp, and cc none)";
                bar.suspend(|| note!("warning: the search will try up to {links} links, {advice}"));
            }
            bar.set_message(format!("{:?}", progress.stage));
            bar.set_length(progress.total as u64);
        }
        bar.set_position(progress.done as u64);
        ControlFlow::Continue(())
    }))
}

/// Parses the options, and prints what `work` returns, or its error on one line.
pub fn run<T: Parser>(work: impl FnOnce(T) -> Outcome<String>) -> ExitCode {
    let options = match T::try_parse() {
        Ok(options) => options,
        Err(error) if error.use_stderr() => {
            let message = error.to_string();
            let lines = message.lines().take_while(|line| !line.is_empty());
            note!(
                "{} (see --help)",
                lines.map(str::trim).collect::<Vec<_>>().join(" ")
            );
            return ExitCode::from(2);
        }
        Err(help) => help.exit(),
    };
    let print = |text: String| match text.trim_end_matches('\n') {
        "" => Ok(()),
        text => Ok(say!("{text}")?),
    };
    match work(options).and_then(print) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let hint = match error.downcast_ref() {
                Some(Error::NonFiniteFeature { .. }) => " (train and evaluate take --impute)",
                Some(Error::LimitExceeded { instead, .. }) if instead.contains("FitLimit") => {
                    " (train and evaluate take --max-work and --max-model-bytes)"
                }
                Some(Error::PrivateData { .. }) => " (train and evaluate take --min-support)",
                Some(Error::ModelFile { cause, .. }) if cause.contains("Decoders::encoder") => {
                    " (the examples take --encoder)"
                }
                _ => "",
            };
            note!("error: {}{hint}", error.to_string().replace('\n', "\\n"));
            ExitCode::FAILURE
        }
    }
}
