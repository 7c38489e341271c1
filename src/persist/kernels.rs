//! A kernel's feature map, to and from its record.

use std::sync::Arc;

use super::checks::{require, require_ascending, require_finite};
use super::{record, values};
use crate::data::Occurring;
use crate::error::{Result, require_at_least, require_count, require_positive};
use crate::model::link::{KernelMap, Ranks};

pub(super) fn capture(map: &KernelMap) -> record::KernelMap {
    record::KernelMap {
        features: map.ranks.features.features().to_vec(),
        knots: map.ranks.knots.clone(),
        nlandmarks: map.nlandmarks(),
        landmarks: values::capture_points(&map.landmarks),
        gamma: map.gamma,
    }
}

pub(super) fn restore(map: record::KernelMap, nfeatures: usize) -> Result<KernelMap> {
    let record::KernelMap {
        features,
        knots,
        nlandmarks,
        landmarks,
        gamma,
    } = map;
    require_ascending("features of a kernel", nfeatures, features.iter().copied())?;
    require_count("lists of knots", features.len(), knots.len())?;
    for knots in &knots {
        require_finite(
            "knots",
            knots.iter().flat_map(|(value, rank)| [value, rank]),
        )?;
        require(
            knots.is_sorted_by(|a, b| a.0 < b.0),
            "a feature's knots do not ascend",
        )?;
    }
    require_at_least("the number of landmarks", nlandmarks, 1)?;
    require_positive("gamma", gamma)?;
    let landmarks = values::restore_points(landmarks, features.len(), nlandmarks)?;
    let features = Occurring::new(features, nfeatures);
    Ok(KernelMap::new(
        Arc::new(Ranks { features, knots }),
        landmarks,
        gamma,
    ))
}
