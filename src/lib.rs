//! Multi-label classification with classifier chains, on numbers, categories and text.
//!
//! A chain predicts each label from the features and the labels before it. Build parameters, call
//! `fit`, and predict with the model:
//!
//! ```
//! use linfa_multilabel::{MultiLabelData, MultiLabelModel, metrics, ndarray::array, presets};
//!
//! let x = array![[-2.0, 0.5], [-1.0, -1.0], [1.0, 1.5], [2.0, -0.5]];
//! let y = array![[true, true], [true, false], [false, true], [false, false]];
//! let data = MultiLabelData::new(x, &y)?.with_label_names(["cold", "wet"])?;
//!
//! let model = presets::cc_dp().fit(&data)?;
//! assert_eq!(metrics::subset_accuracy(&y, &model.try_predict(&data)?)?, 1.0);
//! # Ok::<(), linfa_multilabel::Error>(())
//! ```
//!
//! `x` may be `f32` or `f64`, and an ndarray matrix or a sparse [`sprs::CsMat`]. `fit` also takes a
//! linfa `Dataset` (for sparse records, see [`FeatureMatrix`]). `try_predict` matches features by name,
//! and so does linfa's `predict`, which the models also have.
//!
//! # Where to look
//!
//! | To | Use |
//! |---|---|
//! | Get a good model in one line | [`presets::auto`]; for a linear one, [`presets::auto_f1`] and [`presets::auto_subset`] |
//! | Tag with thousands of labels | [`presets::many_labels`] |
//! | Run a published method | [`presets`]: BR, CC, GCC, ECC, CC-Greedy, CC-DP, CCnet, PCC and the [`baselines`] |
//! | Hold data, dense or sparse | [`MultiLabelData`], [`FeatureMatrix`]; `Table` for named columns, as of polars or Arrow; `io::read` for files |
//! | Learn from text | [`MultiLabelData::from_tags`], or `ReadOptions::text` for files; [`Vectoriser`] to change the terms; [`Encoder`] and `SentenceTransformer` for a pretrained model |
//! | Build a model | [`ClassifierChain`], [`EnsembleChain`], [`BinaryRelevance`], [`LabelForest`], [`Blend`] |
//! | Choose its learner | [`LinearSvm`], [`SparseSvm`], [`Logistic`], [`ElasticNet`], [`KernelLogistic`], [`BoostedTrees`], [`DecisionTree`], [`ExtraTrees`], [`Calibrated`]; linfa's through `compat` |
//! | Choose its label order | [`FixedOrder`], [`RandomOrder`], [`GreedyOrder`], [`DpOrder`], [`ExactOrder`], [`FewParents`] |
//! | Predict | [`MultiLabelModel`], whose [`outputs`](MultiLabelModel::outputs) gives labels and probabilities in one pass; for a given metric, [`Inference`] and [`DecisionRule`] |
//! | Tag one string or row by name, and say why | [`Tagger`] |
//! | Evaluate | [`metrics`], [`validation`] |
//! | Preprocess and tune | [`Pipeline`], [`transform`], [`GridSearch`] |
//! | Select features | [`ShortList`], [`FeatureControl`], [`FeatureBudget`] |
//! | Explain and publish | [`analysis`]; `plot` for figures and a report |
//! | Save and load | `save`, `load`; [`TrainingSet::with_min_support`] for what a file may hold; for parts of your own, [`SavedPart`] and `load_with` |
//! | Keep to a taxonomy, or to a precision; retrain | [`MultiLabelData::with_hierarchy`], [`DecisionRule::min_precision`], [`presets::refit`] |
//! | Fit on several machines, or add a label | `Shard`, `Share` |
//! | Watch, cancel or limit a fit | [`TrainingSet::with_observer`], [`FitLimit`] |
//! | Plug in your own parts | [`BinaryLearner`] with its [`BinaryTask`] and [`Capabilities`], [`ChainOrderer`], [`Estimator`], [`transform::Transform`] |
//!
//! Unoptimised, the solvers are many times slower. For a debug build, put this in your `Cargo.toml`:
//!
//! ```toml
//! [profile.dev.package."*"]
//! opt-level = 3
//! ```
//!
//! Work runs on rayon's thread pool, and the number of threads never changes a result. A child of `fork` gets a pool of
//! its own. Nothing is printed: [`MultiLabelModel::warnings`] tells what a fit noticed.
//!
//! # Cargo features
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `train` | on | Everything that fits. Without it, the crate [only predicts](#predicting-only) |
//! | `linfa-0_8` | on | `Fit` and `Predict` of linfa 0.8, and the adapters in `compat` |
//! | `linfa-0_9` | off | `Fit` and `Predict` of linfa 0.9 |
//! | `io` | on | The `io` module: ARFF, LIBSVM, CSV, JSON and fastText. The `Table` |
//! | `workbooks` | on | Reading xlsx, xls and ods |
//! | `parquet` | off | Reading Parquet and Arrow IPC. It needs no C compiler |
//! | `persist` | on | `save` and `load`; `Shard` and `Share` |
//! | `plot` | on | The `plot` module: SVG plots and the HTML report |
//! | `text` | on | Fitting and predicting on text columns |
//! | `encoder` | off | `SentenceTransformer`, which runs a pretrained sentence encoder. It needs Rust 1.94, but no system library |
//!
//! `plot` and the two linfa features turn `train` on, `workbooks` and `parquet` turn `io` on, and `encoder` turns `text` on.
//!
//! ## Predicting only
//!
//! With `default-features = false, features = ["persist", "text"]`, a program loads any saved model and predicts, but
//! builds no learner. That also works on `wasm32-unknown-unknown`, where `load_from` reads the model from bytes.

#![warn(unreachable_pub)]
// The data and the models have helpers that only a fit calls. They are never compiled into a program
// that does not use them, and the full build finds those that nothing uses.
#![cfg_attr(not(feature = "train"), allow(dead_code, unused_imports))]

// Each group of modules uses only the groups above it.
mod error;

#[cfg(any(feature = "io", feature = "persist", feature = "plot"))]
mod atomic;
#[macro_use]
mod macros;
#[cfg(feature = "train")]
mod observe;
mod parallel;
mod text_table;
mod warning;

mod numeric;

#[macro_use]
mod data;

#[cfg(feature = "encoder")]
mod transformer;

mod model;

mod evaluation;

#[cfg(feature = "train")]
mod learner;

#[cfg(feature = "train")]
mod fit;

#[cfg(feature = "train")]
mod study;

#[cfg(feature = "train")]
mod auto;

#[cfg(feature = "io")]
pub mod io;
#[cfg(feature = "persist")]
mod persist;

#[cfg(any(feature = "linfa-0_8", feature = "linfa-0_9"))]
pub mod compat;

#[cfg(any(feature = "io", feature = "persist", feature = "plot"))]
pub use atomic::require_writable;
pub use data::{
    AsFeatures, AsLabels, Column, Element, Encoder, FeatureMatrix, Features, LabelValue,
    MultiLabelData, Schema, Summary,
};
pub use error::{Error, Named, Result};
pub use evaluation::metrics;
#[cfg(feature = "io")]
pub use io::table::{AsCell, Table};
pub use model::tagger::{AsRow, Effect, EffectKind, Explanation, Tag, Tagger};
pub use model::{
    AnyModel, Basis, BinaryModel, BinaryRelevance, Blend, BoostedModel, CalibratedModel, Candidate,
    ClassifierChain, Convergence, EnsembleChain, FittedSelection, ForestModel, GridSearch,
    Inference, Inputs, KernelModel, LabelDistribution, LabelForest, LabelSet, LinearModel, Link,
    Margin, MultiLabelModel, Needs, Outputs, ParentBits, Pipeline, PreparedRow, SavedPart,
    TreeModel,
};
#[cfg(feature = "persist")]
pub use persist::{Decoders, load, load_from, load_from_with, load_with, save, save_to};
#[cfg(all(feature = "persist", feature = "train"))]
pub use persist::{Shard, Share};
#[cfg(feature = "plot")]
pub use study::plot;
#[cfg(feature = "encoder")]
pub use transformer::SentenceTransformer;
pub use warning::Warning;
pub use {ndarray, sprs};

#[cfg(feature = "train")]
pub use {
    auto::{AutoBlendParams, AutoParams, Refit, presets},
    data::{AsTrainingSet, FeatureControl, FitLimit, TrainingSet, Vectoriser},
    evaluation::validation,
    fit::compose::{BlendParams, DecisionRule, Grid, GridSearchParams, PipelineParams},
    fit::estimator::{ChainParams, EnsembleParams, RelevanceParams},
    fit::forest::ForestParams,
    fit::order::{
        DpOrder, ExactOrder, FewParents, FixedOrder, GreedyOrder, OrderWith, RandomOrder,
    },
    fit::{Calibrated, ChainOrderer, ChainPlan, LinkFitter, baselines, transform},
    learner::contract::{BinaryLearner, BinaryTask, Capabilities},
    learner::tuning::TuningRule,
    learner::{
        BoostedTrees, DecisionTree, ElasticNet, ExtraTrees, KernelLogistic, LinearSvm, Logistic,
        PathPoint, SparseSvm,
    },
    model::{AnyEstimator, Estimator},
    observe::{Progress, Stage},
    study::selection::{FeatureBudget, SelectByModel, ShortList},
    study::{analysis, synthetic},
};

/// The fitted baselines. Their parameters need the feature `train`.
#[cfg(not(feature = "train"))]
pub mod baselines {
    pub use crate::model::baselines::{LabelPowerset, MlKnn, OutputCode};
}

/// The fitted steps of a [`Pipeline`]. Their parameters need the feature `train`.
#[cfg(not(feature = "train"))]
pub mod transform {
    pub use crate::model::{FittedImpute, FittedScale, FittedTfIdf, Step, TransformModel};
}

/// What a fitted [`GridSearch`] recorded. Cross-validation needs the feature `train`.
#[cfg(not(feature = "train"))]
pub mod validation {
    pub use crate::model::FoldScores;
}

/// Runs the code in the manual as doc tests.
#[cfg(all(
    doctest,
    feature = "linfa-0_8",
    feature = "io",
    feature = "persist",
    feature = "plot",
    feature = "text"
))]
mod manual {
    #[doc = include_str!("../README.md")]
    mod readme {}
    #[doc = include_str!("../docs/auto.md")]
    mod auto {}
    #[doc = include_str!("../docs/choosing.md")]
    mod choosing {}
    #[doc = include_str!("../docs/evaluation.md")]
    mod evaluation {}
    #[doc = include_str!("../docs/extending.md")]
    mod extending {}
    #[doc = include_str!("../docs/formats.md")]
    mod formats {}
    #[doc = include_str!("../docs/machines.md")]
    mod machines {}
    #[doc = include_str!("../docs/pipelines.md")]
    mod pipelines {}
    #[doc = include_str!("../docs/production.md")]
    mod production {}
    #[doc = include_str!("../docs/selection.md")]
    mod selection {}
    #[cfg(feature = "encoder")]
    #[doc = include_str!("../docs/text.md")]
    mod text {}
    #[doc = include_str!("../docs/walkthroughs/many-labels.md")]
    mod walkthrough_many_labels {}
    #[doc = include_str!("../docs/walkthroughs/patients.md")]
    mod walkthrough_patients {}
    #[doc = include_str!("../docs/walkthroughs/text.md")]
    mod walkthrough_text {}
}
