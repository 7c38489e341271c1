//! Certified bounds on the norm of an optimum that has not been reached.
//!
//! The primal P is 1-strongly convex in w, and the dual D is 1-strongly concave in v = Σ βᵢzᵢ. So
//! ½‖w − w*‖² + ½‖v − w*‖² ≤ P(w) − D(β) for any w and feasible β. That puts w* in the ball with
//! centre (w + v)/2 and squared radius P − D − ‖w − v‖²/4.

/// A huge norm and radius can differ by this share through rounding alone.
const ROUNDING: f64 = 1e-12;

#[derive(Clone, Copy, Debug)]
pub(super) struct Ball {
    /// The centre's norm, without the intercept.
    pub(super) norm: f64,
    pub(super) radius: f64,
}

impl Ball {
    pub(super) fn least_norm(self) -> f64 {
        (self.norm - self.radius * (1.0 + ROUNDING)).max(0.0)
    }

    pub(super) fn greatest_norm(self) -> f64 {
        self.norm + self.radius
    }

    /// New columns leave w alone and give v new coordinates, of this squared norm.
    fn with_new_columns(self, squared_pull: f64) -> Self {
        let grow = |length: f64| (length * length + squared_pull / 4.0).sqrt();
        Self {
            norm: grow(self.norm),
            radius: grow(self.radius),
        }
    }
}

/// A ball that holds one link's optimum, with what it takes to bound links that have more parents.
#[derive(Clone)]
pub(super) struct Bound {
    pub(super) ball: Ball,
    /// Σ βᵢyᵢ for each label y that is not a parent: the dual's weight for it, were it added.
    pub(super) pulls: Vec<f64>,
}

impl Bound {
    /// `label_sums` is Σ βᵢyᵢ for every label.
    pub(super) fn new(
        ball: Ball,
        label_sums: impl Iterator<Item = f64>,
        parents: &[usize],
    ) -> Self {
        let mut pulls: Vec<f64> = label_sums.collect();
        parents.iter().for_each(|&parent| pulls[parent] = 0.0);
        Self { ball, pulls }
    }

    /// The ball of the link with these parents, which must include the present ones.
    pub(super) fn extended(&self, parents: &[usize]) -> Ball {
        self.ball.with_new_columns(
            parents
                .iter()
                .map(|&parent| self.pulls[parent].powi(2))
                .sum(),
        )
    }
}
