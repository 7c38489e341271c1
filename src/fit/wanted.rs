//! The links that a fit is asked for.

use crate::data::Schema;
use crate::error::{Error, Result, require_index};

/// A link to fit, whose label and parents are distinct and in range.
#[derive(Clone, Copy)]
pub(crate) struct WantedLink<'a> {
    pub(crate) label: usize,
    pub(crate) parents: &'a [usize],
    /// Tells an ensemble's chains apart.
    pub(crate) chain_seed: u64,
    /// The weights that an order search reached for it.
    pub(super) start: Option<&'a [f64]>,
}

impl<'a> WantedLink<'a> {
    pub(crate) fn new(label: usize, parents: &'a [usize]) -> Self {
        Self {
            label,
            parents,
            chain_seed: 0,
            start: None,
        }
    }

    /// Each label of `order`, reading all those before it.
    pub(crate) fn chain(order: &'a [usize], chain_seed: u64) -> Vec<Self> {
        let link = |at: usize| Self {
            chain_seed,
            ..Self::new(order[at], &order[..at])
        };
        (0..order.len()).map(link).collect()
    }
}

pub(super) fn require_distinct_labels(links: &[WantedLink<'_>], schema: &Schema) -> Result<()> {
    let mut last_used_by = vec![None; schema.nlabels()];
    for (at, link) in links.iter().enumerate() {
        for &used in link.parents.iter().chain([&link.label]) {
            require_index("label", used, schema.nlabels())?;
            if last_used_by[used].replace(at) == Some(at) {
                let cause = format!("label {} is used twice in one link", schema.label(used));
                return Err(Error::InvalidOrder { cause });
            }
        }
    }
    Ok(())
}
