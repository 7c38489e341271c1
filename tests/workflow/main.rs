//! Metrics, folds, cross-validation, pipelines, decision rules and grid search.

#![cfg(feature = "train")]

#[path = "../common/mod.rs"]
mod common;
#[cfg(feature = "io")]
mod files;
mod folds;
#[cfg(feature = "linfa-0_8")]
mod linfa_steps;
mod metrics;
mod pipelines;
mod precision;
mod rules;
mod search;
mod steps;
mod support;
mod taxonomy;
mod validation;
