//! Reproduces the tables of Liu & Tsang (2015) and of Teisseyre's CCnet slides, as Markdown.
//!
//! ```text
//! cargo run --release --example reproduce -- DATA_FOLDER --results results.csv
//! ```
//!
//! `docs/results.md` gives the protocol, and says where to get the data.

#[macro_use]
#[path = "../common/output.rs"]
mod output;

mod data;
mod measure;
mod render;
mod results;
mod studies;

use std::error::Error;
use std::io::{ErrorKind::BrokenPipe, Write, stdout};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;

use crate::data::DataSet;
use crate::results::Results;
use crate::studies::Study;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Prints the papers' tables, with our five-fold figures beside the published ones.
#[derive(Parser)]
struct Options {
    /// The folder that holds the ARFF files.
    folder: PathBuf,
    /// Only these tables.
    #[arg(long, value_delimiter = ',')]
    table: Vec<Study>,
    /// Only these data sets, as the tables name them.
    #[arg(long, value_delimiter = ',')]
    data: Vec<String>,
    /// Only these methods.
    #[arg(long, value_delimiter = ',')]
    method: Vec<String>,
    /// Keep each finished cell in this CSV file, and skip the cells that it already has.
    #[arg(long, value_name = "FILE")]
    results: Option<PathBuf>,
    /// Measure the chosen cells again, even if the results file has them.
    #[arg(long, requires = "results")]
    redo: bool,
    /// Also rewrite the marked tables in this Markdown file, from all of the results file.
    #[arg(long, value_name = "FILE", requires = "results")]
    page: Option<PathBuf>,
}

impl Options {
    /// Each chosen study, cut down to the chosen data sets and methods.
    fn plans(&self) -> Result<Vec<studies::Plan>> {
        let studies = if self.table.is_empty() {
            &Study::ALL[..]
        } else {
            &self.table
        };
        let mut plans: Vec<_> = studies.iter().map(|study| study.plan()).collect();
        let data = plans.iter().flat_map(|plan| &plan.data);
        require_known("data set", &self.data, data.map(|data| data.name).collect())?;
        let methods = plans.iter().flat_map(|plan| plan.methods.clone());
        require_known("method", &self.method, methods.collect())?;
        let wants = |list: &[String], name: &str| list.is_empty() || list.iter().any(|n| n == name);
        for plan in &mut plans {
            plan.data.retain(|data| wants(&self.data, data.name));
            plan.methods.retain(|method| wants(&self.method, method));
        }
        plans.retain(|plan| !plan.data.is_empty() && !plan.methods.is_empty());
        if plans.is_empty() {
            return Err("no table has both those data sets and those methods".into());
        }
        Ok(plans)
    }
}

fn require_known(what: &str, asked: &[String], mut known: Vec<&str>) -> Result<()> {
    known.sort_unstable();
    known.dedup();
    match asked.iter().find(|name| !known.contains(&name.as_str())) {
        Some(name) => Err(format!("no {what} `{name}`: choose from {}", known.join(", ")).into()),
        None => Ok(()),
    }
}

/// Measures the cells of one row that are due, and counts those that fail.
fn fill_row(set: &DataSet, file: &Path, due: &[&str], results: &mut Results) -> Result<usize> {
    let data = match set.read(file) {
        Ok(data) => data,
        Err(error) => {
            note!("{}: {error}", set.name);
            return Ok(due.len());
        }
    };
    let mut failures = 0;
    for method in due {
        note!("{}: {method}", set.key());
        match measure::measure(method, &data) {
            Ok(cell) => results.insert(&set.key(), method, cell)?,
            Err(error) => {
                note!("{}: {method} failed: {error}", set.key());
                failures += 1;
            }
        }
    }
    Ok(failures)
}

fn run(options: &Options) -> Result<()> {
    let plans = options.plans()?;
    let files = data::list(&options.folder)?;
    let mut results = Results::open(options.results.as_deref())?;
    let (mut absent, mut failures) = (Vec::new(), 0);
    for plan in &plans {
        for set in &plan.data {
            let mut due = plan.methods.clone();
            due.retain(|method| results.is_due(&set.key(), method, options.redo));
            match set.find(&files) {
                None if !absent.contains(&set.stem()) => absent.push(set.stem()),
                Some(file) if !due.is_empty() => {
                    failures += fill_row(set, file, &due, &mut results)?
                }
                _ => {}
            }
        }
        writeln!(stdout(), "{}", render::tables(plan, &results))?;
    }
    if !absent.is_empty() {
        writeln!(stdout(), "Data sets not found: {}.", absent.join(", "))?;
    }
    if let Some(page) = &options.page {
        render::update_page(page, &results)?;
    }
    match failures {
        0 => Ok(()),
        _ => Err(format!("{failures} of the cells could not be measured").into()),
    }
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        // A reader such as `head` has left, and the cells so far are saved.
        Err(error) if error.downcast_ref().map(std::io::Error::kind) == Some(BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            note!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
