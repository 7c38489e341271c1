//! Choosing the length of a step.

/// Halves `length` until its `attempt` `suffices`, or it is under `shortest`. Gives the last length
/// tried, with its attempt.
pub(crate) fn backtrack<T>(
    mut length: f64,
    shortest: f64,
    mut attempt: impl FnMut(f64) -> T,
    suffices: impl Fn(&T) -> bool,
) -> (f64, T) {
    loop {
        let outcome = attempt(length);
        if suffices(&outcome) || length < shortest {
            return (length, outcome);
        }
        length /= 2.0;
    }
}

/// An interval of step lengths that holds a convex function's minimum. It keeps Newton's steps from cycling.
#[derive(Clone, Copy)]
pub(crate) struct Bracket {
    /// The longest length known to fall short.
    pub(crate) low: f64,
    high: f64,
    reach: f64,
}

impl Bracket {
    /// Bisection looks no further than `reach` times the length last tried.
    pub(crate) fn new(reach: f64) -> Self {
        Self {
            low: 0.0,
            high: f64::INFINITY,
            reach,
        }
    }

    /// Narrows to one side of `length`, and gives the next to try: `proposal` if that is inside, and
    /// else the middle.
    pub(crate) fn narrow(&mut self, length: f64, falls_short: bool, proposal: Option<f64>) -> f64 {
        if falls_short {
            self.low = length;
        } else {
            self.high = length;
        }
        let middle = self.low.midpoint(self.high.min(self.reach * length));
        let inside = proposal.filter(|&next| self.low < next && next < self.high);
        inside.unwrap_or(middle)
    }
}
