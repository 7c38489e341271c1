//! What a model remembers of how its features were chosen, so that odds ratios can allow for that.

/// By the schema's feature numbers.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Selection {
    /// The features that the user put in, ascending. They were not selected.
    pub(crate) kept: Vec<usize>,
    /// Those that the user left out, ascending.
    pub(crate) barred: Vec<usize>,
    pub(crate) selector: Selector,
}

impl Selection {
    /// What is assumed of a model that has no record of its selection.
    pub(crate) fn unknown() -> Self {
        Self {
            kept: Vec::new(),
            barred: Vec::new(),
            selector: Selector::Ranked,
        }
    }
}

/// No number in it is NaN.
impl Eq for Selection {}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Selector {
    /// Each link took the features that passed its penalty.
    Lasso,
    /// The short list, on the evidence of all the labels. The sets share no feature.
    Pooled(Vec<Listing>),
    /// Features competed for a place, as under a budget. Any unknown method counts as this.
    Ranked,
}

/// Features that entered the short list as one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Listing {
    /// Ascending.
    pub(crate) features: Vec<usize>,
    /// The log Bayes factor that they needed.
    pub(crate) threshold: f64,
}
