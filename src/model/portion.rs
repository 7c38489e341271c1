//! The part of a model's links that one machine fits.

use std::any::Any;
use std::sync::OnceLock;

use crate::error::{Error, Result};

/// Which links a fit makes. Each of the others is a constant, until the shares are joined.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Portion<'a> {
    /// The fit takes each batch of links whose number leaves this remainder, divided by `count`.
    pub(crate) index: usize,
    pub(crate) count: usize,
    /// A model whose labels come first in the data, and whose links are kept.
    pub(crate) base: Option<&'a (dyn Any + Send + Sync)>,
    /// Where the fit records what it read.
    pub(crate) fingerprint: Option<&'a OnceLock<Fingerprint>>,
}

/// Equal for all the shares of one fit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Fingerprint {
    pub(crate) data: u64,
    pub(crate) learner: u64,
}

impl<'a> Portion<'a> {
    pub(crate) const WHOLE: Self = Self {
        index: 0,
        count: 1,
        base: None,
        fingerprint: None,
    };

    pub(crate) fn takes(self, batch: usize) -> bool {
        batch % self.count == self.index
    }

    /// The model to add labels to, which must be an `M`. That is called `kind`.
    pub(crate) fn base<M: Any>(self, kind: &str) -> Result<Option<&'a M>> {
        let refusal = || {
            Error::unsupported(
                format!("the method fits {kind}, but the model to add labels to is not one"),
                "use the method that fitted the model, and a pipeline if it had one",
            )
        };
        let downcast = |base: &'a (dyn Any + Send + Sync)| (base as &dyn Any).downcast_ref();
        (self.base.map(|base| downcast(base).ok_or_else(refusal))).transpose()
    }
}
