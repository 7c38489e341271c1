//! The named methods: the published ones with their published settings, and this crate's own.
//!
//! A preset returns ordinary parameters, which can be adjusted further:
//!
//! ```
//! use linfa_multilabel::{LinearSvm, presets, synthetic::ChainData};
//!
//! let data = ChainData::new(100, 5, 3).generate()?;
//! let model = presets::cc_dp().learner(LinearSvm::new().c(0.1)).fit(&data)?;
//! assert_eq!(model.order().len(), 3);
//! # Ok::<(), linfa_multilabel::Error>(())
//! ```

mod baselines;
mod many;
mod margin;
mod named;
mod net;
mod probabilistic;

pub use baselines::{br_tree, cc_tree, cca, lp_tree, ml_knn, mmoc};
pub use many::many_labels;
pub use margin::{br, cc, cc_dp, cc_exact, cc_greedy, ecc, gcc};
pub use named::{by_name, names};
pub use net::{br_net, ccnet, short_list};
pub use probabilistic::{auto, auto_f1, auto_subset, br_logit, br_tuned, cc_logit, epcc, pcc};
