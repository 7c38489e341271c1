//! The SVM, the orderers and the chain estimators, as a user of the crate sees them.

#![cfg(feature = "train")]

mod advice;
#[path = "../common/mod.rs"]
mod common;
mod extension;
mod input;
#[cfg(feature = "linfa-0_8")]
mod linfa_0_8;
#[cfg(feature = "linfa-0_9")]
mod linfa_0_9;
mod names;
mod observer;
mod orders;
mod presets;
#[cfg(feature = "io")]
mod reference;
mod support;
mod svm;
