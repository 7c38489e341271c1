//! The presets by name, for command lines and configuration files.

use super::*;
use crate::error::{Error, Result};
use crate::evaluation::metrics::Metric;
use crate::model::{AnyEstimator, Estimator};

type Preset = fn(u64) -> AnyEstimator;

const PRESETS: &[(&str, Preset)] = &[
    ("br", |_| br().boxed()),
    ("cc", |_| cc().boxed()),
    ("gcc", |seed| gcc(seed).boxed()),
    ("ecc", |seed| ecc(seed).boxed()),
    ("cc-greedy", |_| cc_greedy().boxed()),
    ("cc-dp", |_| cc_dp().boxed()),
    ("ccnet", |_| ccnet().boxed()),
    ("cc-exact", |_| cc_exact().boxed()),
    ("pcc", |_| pcc().boxed()),
    ("epcc", |seed| epcc(seed).boxed()),
    ("auto-f1", |seed| auto_f1().seed(seed).boxed()),
    ("auto-subset", |seed| auto_subset().seed(seed).boxed()),
    ("br-tuned", |_| br_tuned().boxed()),
    ("br-logit", |_| br_logit().boxed()),
    ("cc-logit", |_| cc_logit().boxed()),
    ("br-net", |_| br_net().boxed()),
    ("br-tree", |_| br_tree().boxed()),
    ("cc-tree", |_| cc_tree().boxed()),
    ("lp-tree", |_| lp_tree().boxed()),
    ("ml-knn", |_| ml_knn().boxed()),
    ("cca", |_| cca().boxed()),
    ("mmoc", |_| mmoc().boxed()),
    ("short-list", |_| short_list().boxed()),
    ("many-labels", |_| many_labels().boxed()),
    ("auto", |seed| auto(Metric::example_f1()).seed(seed).boxed()),
];

/// The names that [`by_name`] takes: each preset's, with `-` for `_`.
pub fn names() -> impl Iterator<Item = &'static str> {
    PRESETS.iter().map(|(name, _)| *name)
}

/// The preset with this name. `seed` goes to those that draw at random, and `auto` aims at Example-F1.
///
/// ```
/// use linfa_multilabel::{presets, synthetic::ChainData};
///
/// let data = ChainData::new(50, 5, 3).generate()?;
/// let model = presets::by_name("cc-dp", 0)?.fit(&data)?;
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
///
/// # Errors
/// If `name` is not one of [`names`].
pub fn by_name(name: &str, seed: u64) -> Result<AnyEstimator> {
    match PRESETS.iter().find(|(known, _)| *known == name) {
        Some((_, preset)) => Ok(preset(seed)),
        None => {
            let expected = format!("one of {}", names().collect::<Vec<_>>().join(", "));
            Err(Error::invalid_parameter(
                "the method",
                format!("`{name}`"),
                expected,
            ))
        }
    }
}
