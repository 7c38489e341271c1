//! Plots as SVG text, and one HTML page that holds them with their tables.
//!
//! Nothing here needs a font, a script or a network. Names are escaped, so they stay text. Labels go by
//! index, which [`Schema::label_index`](crate::Schema::label_index) gives for a name.
//!
//! ```
//! use linfa_multilabel::validation::{Folds, out_of_fold};
//! use linfa_multilabel::{synthetic::CcnetData, *};
//!
//! let data = CcnetData::new(200).generate()?;
//! let held_out = out_of_fold(&presets::pcc(), &data, &Folds::stratified(5))?;
//! assert!(plot::roc(&held_out, data.schema().label_index("y2")?)?.starts_with("<svg"));
//! # Ok::<(), Error>(())
//! ```

mod canvas;
mod curves;
mod effects;
mod page;

pub use curves::{calibration, decision_curve, penalty_path, precision_recall, roc};
pub use effects::{label_effects, odds_ratios};
pub use page::HtmlReport;
