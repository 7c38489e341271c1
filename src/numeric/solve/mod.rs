//! What only fitting and analysis need. This is the only code that uses faer.

pub(crate) mod aligned;
pub(crate) mod conjugate;
pub(crate) mod dense;
pub(crate) mod gram;
pub(crate) mod line_search;
pub(crate) mod normal;
pub(crate) mod rows;
pub(crate) mod tile;
