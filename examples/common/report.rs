//! The options `--report` and `--adjust-for`.

use std::path::{Path, PathBuf};

use clap::Args;
use linfa_multilabel::analysis::{OddsParams, OddsRatios};
use linfa_multilabel::metrics::{Evaluation, ZeroDivision};
use linfa_multilabel::{AnyModel, MultiLabelData, TrainingSet};

use super::Outcome;

#[derive(Args)]
pub struct Reporting {
    /// Write one self-contained page of tables and plots
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Adjust the other labels' odds ratios for these labels
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    adjust_for: Vec<String>,
}

/// A method's name, its model of all the training rows, and its outputs for held-out rows.
pub type Section<'a> = (&'a str, AnyModel, Evaluation);

impl Reporting {
    pub fn file(&self) -> Option<&Path> {
        self.report.as_deref()
    }

    pub fn odds(&self) -> OddsParams {
        OddsRatios::params().adjust_for(&self.adjust_for)
    }

    /// Writes the page, if it is wanted. `held_out` says which rows were scored.
    #[cfg(feature = "plot")]
    pub fn write<'a>(
        &self,
        (source, data, trained_on): (&str, &MultiLabelData, &TrainingSet<'_>),
        (held_out, rule): (&str, ZeroDivision),
        sections: impl IntoIterator<Item = Outcome<Section<'a>>>,
    ) -> Outcome {
        let Some(file) = self.file() else {
            return Ok(());
        };
        let title = Path::new(source)
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let (rows, features, labels) =
            (data.nrows(), super::features_in_words(data), data.nlabels());
        let mut page = linfa_multilabel::plot::HtmlReport::new(&title)
            .zero_division(rule)
            .odds(self.odds())
            .note(&format!(
                "{rows} rows, {features} and {labels} labels. Performance is measured {held_out}."
            ));
        for section in sections {
            let (name, model, evaluation) = section?;
            page = page.method(name, &model, trained_on, &evaluation)?;
        }
        Ok(page.save(file)?)
    }

    #[cfg(not(feature = "plot"))]
    pub fn write<'a>(
        &self,
        _: (&str, &MultiLabelData, &TrainingSet<'_>),
        _: (&str, ZeroDivision),
        _: impl IntoIterator<Item = Outcome<Section<'a>>>,
    ) -> Outcome {
        (self.file()).map_or(Ok(()), |_| {
            Err("--report needs the cargo feature `plot`".into())
        })
    }
}
