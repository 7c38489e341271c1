//! The logistic loss of eight margins at once.

use crate::numeric::lanes::{LANES, Lanes};
use crate::numeric::series::{exp_of_minus, ln_1p_up_to_one};

/// log(1 + e⁻ᵐ) at margins m, and its derivatives.
#[derive(Default)]
pub(super) struct Loss {
    pub(super) value: Lanes,
    pub(super) slope: Lanes,
    pub(super) curvature: Lanes,
}

impl Loss {
    #[inline(always)]
    pub(super) fn at(margins: Lanes) -> Self {
        let mut loss = Self::default();
        for lane in 0..LANES {
            let margin = margins[lane];
            let odds = exp_of_minus(margin.abs());
            let likelier = 1.0 / (1.0 + odds);
            loss.value[lane] = (-margin).max(0.0) + ln_1p_up_to_one(odds);
            loss.slope[lane] = -likelier * if margin > 0.0 { odds } else { 1.0 };
            loss.curvature[lane] = odds * likelier * likelier;
        }
        loss
    }
}
