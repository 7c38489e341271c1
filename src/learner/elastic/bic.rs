//! What a point's BIC says about those further along the path.
//!
//! `least` is the least BIC so far, and `price` is BIC's for one coefficient.

#[derive(Clone, Copy)]
pub(super) struct Score {
    pub(super) deviance: f64,
    pub(super) nonzeros: f64,
}

impl Score {
    pub(super) fn bic(self, price: f64) -> f64 {
        self.deviance + price * self.nonzeros
    }

    /// Whether a point further along the path might have a BIC under `least`.
    pub(super) fn may_yet_win(self, least: f64, price: f64) -> bool {
        /// The share of the coefficients that is taken to stay in the model from here on.
        const LASTING_SHARE: f64 = 0.75;
        /// In a small model, a few coefficients are a large share.
        const PASSING: f64 = 3.0;
        /// A BIC this many prices above the least is taken not to come back.
        const HOPELESS_GAP: f64 = 50.0;
        // No deviance is below 0.
        let floor = price * (LASTING_SHARE * self.nonzeros - PASSING);
        floor < least && self.bic(price) - least < HOPELESS_GAP * price
    }

    /// Whether every point from here to one a few points `later` loses to `least`.
    pub(super) fn loses_until(self, later: Self, least: f64, price: f64) -> bool {
        /// So many coefficients may leave and come back between the two, and this share more.
        const DOUBTFUL: f64 = 3.0;
        const DOUBTFUL_SHARE: f64 = 0.05;
        let fewest = (1.0 - DOUBTFUL_SHARE) * self.nonzeros.min(later.nonzeros) - DOUBTFUL;
        // The deviance only falls along the path.
        later.deviance + price * fewest > least
    }

    /// A guess at the score after `times` the change since `earlier`.
    pub(super) fn extrapolated(self, earlier: Self, times: f64) -> Self {
        Self {
            deviance: self.deviance + times * (self.deviance - earlier.deviance),
            nonzeros: self.nonzeros + times * (self.nonzeros - earlier.nonzeros),
        }
    }
}
