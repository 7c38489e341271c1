//! What only fitting and analysis need. This is the only code that uses faer.

mod aligned;
mod conjugate;
mod dense;
pub(crate) mod gram;
mod line_search;
mod normal;
mod principal;
mod rows;
mod tile;

pub(crate) use {
    aligned::*, conjugate::*, dense::*, line_search::*, normal::*, principal::*, rows::*, tile::*,
};
