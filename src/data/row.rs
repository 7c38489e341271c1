//! One row of a matrix of features.

/// One row as it is stored. Sparse indices ascend, and a stored value may be zero.
#[derive(Clone, Copy)]
pub(crate) enum Row<'a> {
    Dense(&'a [f64]),
    Sparse(&'a [usize], &'a [f64]),
}

impl<'a> Row<'a> {
    pub(crate) fn values(self) -> &'a [f64] {
        match self {
            Self::Dense(values) | Self::Sparse(_, values) => values,
        }
    }

    pub(crate) fn get(self, column: usize) -> f64 {
        match self {
            Self::Dense(values) => values[column],
            Self::Sparse(indices, values) => {
                indices.binary_search(&column).map_or(0.0, |at| values[at])
            }
        }
    }

    pub(crate) fn nonzeros(self) -> impl Iterator<Item = (usize, f64)> + Clone + use<'a> {
        let entries = self.values().iter().enumerate();
        entries
            .filter(|(_, value)| **value != 0.0)
            .map(move |(at, &value)| match self {
                Self::Dense(_) => (at, value),
                Self::Sparse(indices, _) => (indices[at], value),
            })
    }
}
