//! From a table of patients to a result: unknown labels, groups, the short list and its report.

#![cfg(feature = "train")]

#[path = "../common/mod.rs"]
mod common;
mod control;
mod coverage;
mod designs;
#[cfg(all(feature = "io", feature = "persist"))]
mod files;
mod groups;
mod odds;
#[cfg(feature = "plot")]
mod plots;
mod recall;
#[cfg(feature = "plot")]
mod report;
mod risk;
#[cfg(feature = "io")]
mod shared;
mod short_list;
mod simulation;
mod support;
mod unknown;
