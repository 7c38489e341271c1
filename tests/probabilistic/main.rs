//! The learners and models that give probabilities, inference in them, and the self-tuning presets.

#![cfg(feature = "train")]

mod auto;
mod auto_blend;
mod blend;
mod boosted;
mod calibration;
#[path = "../common/mod.rs"]
mod common;
mod draws;
mod enumeration;
mod forest;
mod inference;
mod kernel;
mod logistic;
mod scale;
#[cfg(feature = "io")]
mod shared;
mod singles;
mod support;
