//! What a cell of a table means, and how its column is coded as features.

pub(super) mod categories;
pub(super) mod columns;
#[cfg(any(feature = "io", feature = "persist"))]
#[cfg_attr(not(feature = "io"), allow(dead_code))]
pub(crate) mod dates;
#[cfg_attr(not(feature = "io"), allow(dead_code))]
pub(crate) mod numerals;
pub(crate) mod spelling;
pub(super) mod target;
#[cfg_attr(not(feature = "io"), allow(dead_code))]
pub(crate) mod units;
