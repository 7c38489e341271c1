//! CCnet: the elastic-net learner, feature selection and the analyses.

#![cfg(feature = "train")]

mod bounds;
#[path = "../common/mod.rs"]
mod common;
mod elastic;
mod glmnet;
mod report;
mod selection;
#[cfg(feature = "io")]
mod shared;
mod stability;
mod synthetic;
