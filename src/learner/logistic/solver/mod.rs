//! Ridge logistic regression: minimise Σᵢ sᵢ·log(1 + exp(−tᵢ w·zᵢ)) + ½ Σⱼ dⱼwⱼ²/C.
//!
//! A truncated Newton method (Lin, Weng & Keerthi 2008) solves eight problems on one design in
//! lockstep, a SIMD lane each. Lanes never mix, so a solution does not depend on its companions.

mod centred;
mod gram;
mod newton;
mod precondition;
mod regression;

pub(super) use centred::Centred;
pub(super) use newton::{Stopping, solve};
pub(super) use regression::Regression;
