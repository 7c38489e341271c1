//! Makes one model of the shares that `train --shard` saved.

mod common;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use common::{Embedding, Outcome};
use linfa_multilabel::{MultiLabelModel, Share, save};
use serde_json::json;

/// Joins the shares of one fit, and saves the model.
#[derive(Parser)]
#[command(name = "join")]
struct Options {
    /// Every file from `train --shard I/N --save`, in any order
    #[arg(required = true)]
    shares: Vec<PathBuf>,
    /// Write the model to this file
    #[arg(long, value_name = "MODEL")]
    save: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    embedding: Embedding,
}

fn main() -> ExitCode {
    common::run(|options: Options| -> Outcome<String> {
        let files = Vec::from_iter(options.shares.iter().map(|file| Some(&**file)));
        common::require_spare("--save", Some(&options.save), &files)?;
        let shares = options.shares.iter().map(Share::load);
        let decoders = common::decoders(options.embedding.open()?);
        let model = Share::join_with(shares.collect::<Result<Vec<_>, _>>()?, &decoders)?;
        common::warn(model.warnings());
        save(&model, &options.save)?;
        let (shares, labels, path) = (files.len(), model.nlabels(), options.save.display());
        Ok(match options.json {
            true => json!({ "shares": shares, "labels": labels }).to_string(),
            false => format!(
                "Joined {shares} shares into a model of {labels} labels\nsaved to       {path}"
            ),
        })
    })
}
