//! The settings that a grid search tries.

use std::fmt::Debug;

/// Every combination of the values of some named parameters, for a [`GridSearch`](crate::GridSearch).
///
/// A setting of one parameter is its value, of two `(a, b)`, of three `((a, b), c)`, and so on.
///
/// ```
/// use linfa_multilabel::Grid;
///
/// let grid = Grid::new("c", [0.1, 1.0]).and("chains", [5, 10]);
/// assert_eq!(grid.settings(), [(0.1, 5), (0.1, 10), (1.0, 5), (1.0, 10)]);
/// ```
#[doc(alias = "ParameterGrid")]
#[derive(Clone, Debug)]
#[must_use]
pub struct Grid<T> {
    settings: Vec<T>,
    /// One per setting, like `c=0.1, chains=5`.
    pub(super) names: Vec<String>,
}

impl<T: Clone + Debug> Grid<T> {
    /// The values of one parameter.
    pub fn new(name: &str, values: impl IntoIterator<Item = T>) -> Self {
        let settings: Vec<T> = values.into_iter().collect();
        let names = settings.iter().map(|value| format!("{name}={value:?}"));
        Self {
            names: names.collect(),
            settings,
        }
    }

    /// Pairs each setting so far with each value of one more parameter.
    pub fn and<U: Clone + Debug>(
        self,
        name: &str,
        values: impl IntoIterator<Item = U>,
    ) -> Grid<(T, U)> {
        let other = Grid::new(name, values);
        Grid {
            settings: pairs(&self.settings, &other.settings, |a, b| {
                (a.clone(), b.clone())
            }),
            names: pairs(&self.names, &other.names, |a, b| format!("{a}, {b}")),
        }
    }

    /// The settings, in the order of the search's candidates.
    pub fn settings(&self) -> &[T] {
        &self.settings
    }
}

fn pairs<A, B, C>(first: &[A], second: &[B], join: impl Fn(&A, &B) -> C + Copy) -> Vec<C> {
    let with_each = |a| second.iter().map(move |b| join(a, b));
    first.iter().flat_map(with_each).collect()
}
