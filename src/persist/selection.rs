//! How a model's features were chosen, to and from its record.

use std::sync::Arc;

use super::checks::{require, require_ascending, require_finite};
use super::record::{self, Wrapper};
use crate::data::{Listing, Schema, Selection, Selector};
use crate::error::Result;

pub(super) fn capture(schema: &Schema) -> Option<Wrapper> {
    let selection = schema.selection.as_ref()?;
    let listing = |it: &Listing| (it.features.clone(), it.threshold);
    Some(Wrapper::Selection {
        kept: selection.kept.clone(),
        barred: selection.barred.clone(),
        selector: match &selection.selector {
            Selector::Lasso => record::Selector::Lasso,
            Selector::Pooled(all) => record::Selector::Pooled(all.iter().map(listing).collect()),
            Selector::Ranked => record::Selector::Ranked,
        },
    })
}

/// Takes the selection that is last among `wrappers`, if one is.
pub(super) fn restore(
    wrappers: &mut Vec<Wrapper>,
    nfeatures: usize,
) -> Result<Option<Arc<Selection>>> {
    let Some(Wrapper::Selection {
        kept,
        barred,
        selector,
    }) = wrappers.pop_if(|it| matches!(it, Wrapper::Selection { .. }))
    else {
        return Ok(None);
    };
    let mut all = Vec::new();
    let mut check = |features: &[usize]| {
        all.extend_from_slice(features);
        require_ascending(
            "features of a selection",
            nfeatures,
            features.iter().copied(),
        )
    };
    check(&kept)?;
    check(&barred)?;
    let listing = |(features, threshold): (Vec<usize>, f64)| {
        check(&features)?;
        require_finite("thresholds of a selection", [&threshold])?;
        Ok(Listing {
            features,
            threshold,
        })
    };
    let selector = match selector {
        record::Selector::Lasso => Selector::Lasso,
        record::Selector::Pooled(sets) => {
            Selector::Pooled(sets.into_iter().map(listing).collect::<Result<_>>()?)
        }
        record::Selector::Ranked => Selector::Ranked,
    };
    all.sort_unstable();
    require(
        all.is_sorted_by(|a, b| a < b),
        "a selection has a feature twice",
    )?;
    Ok(Some(Arc::new(Selection {
        kept,
        barred,
        selector,
    })))
}
