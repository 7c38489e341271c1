//! Explaining a fitted model: its weights by name, odds ratios, how good its risks are, how stable
//! its selection is, and error bounds.

mod bound;
mod dependence;
mod odds;
mod report;
mod risk;
mod stability;
mod stand_ins;
mod study;

pub use {bound::*, odds::*, report::*, risk::*, stability::*, stand_ins::*, study::*};
