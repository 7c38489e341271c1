//! What a fitted link is, for the code that saves it or reads its parts.

use super::{BoostedModel, CalibratedModel, ForestModel, KernelModel, TreeModel};

/// A fitted link's type. Any link may be linear too, which `as_linear` tells.
#[derive(Clone, Copy, Debug)]
pub enum LinkStructure<'a> {
    Tree(&'a TreeModel),
    Forest(&'a ForestModel),
    Boosted(&'a BoostedModel),
    Kernel(&'a KernelModel),
    Calibrated(&'a CalibratedModel),
    Other,
}
