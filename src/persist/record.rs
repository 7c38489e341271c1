//! What a model file holds, as `docs/model-format.md` describes it.
//!
//! The order of the fields and variants is the format. Files of version 1 must load for ever, so
//! leave these types as they are: a later version appends variants, or has records of its own.
//! No type contains itself, so decoding cannot recurse.

use serde::{Deserialize, Serialize};

/// Since version 2, this `coding` and the next stand for features named after their numbers, from 0
/// and from 1.
pub(super) const NUMBERED: usize = 1 << 30;

macro_rules! records {
    ($($record:item)*) => {$(
        #[derive(Serialize, Deserialize)]
        $record
    )*};
}

records! {
    pub(super) struct File {
        /// Each distinct list of named columns, once.
        pub(super) codings: Vec<Vec<Column>>,
        /// Outermost first.
        pub(super) wrappers: Vec<Wrapper>,
        /// That of `model`.
        pub(super) schema: Schema,
        pub(super) model: Model,
    }

    pub(super) struct Column {
        pub(super) name: String,
        pub(super) categories: Option<Vec<String>>,
    }

    pub(super) struct Schema {
        pub(super) nfeatures: usize,
        pub(super) nlabels: usize,
        pub(super) coding: Option<usize>,
        pub(super) label_names: Option<Vec<String>>,
    }

    /// A vector whose length the reader knows.
    pub(super) enum Vector {
        Dense(Vec<f64>),
        Sparse(Vec<(usize, f64)>),
    }

    pub(super) enum Model {
        Relevance(Vec<Link>),
        Chain(Vec<Link>, Inference),
        Ensemble(Vec<Vec<Link>>, Inference),
        Powerset(Powerset),
        Neighbours(Neighbours),
        OutputCode(OutputCode),
        Own(Part),
        /// Since version 2. The weights are for these features, and then for any other.
        NarrowOutputCode(Vec<usize>, OutputCode),
    }

    /// A link, step or model of the user's, since version 2.
    pub(super) struct Part {
        pub(super) tag: String,
        pub(super) bytes: Vec<u8>,
    }

    pub(super) struct Link {
        pub(super) label: usize,
        pub(super) parents: Vec<usize>,
        pub(super) classifier: Classifier,
    }

    pub(super) enum Classifier {
        Constant(bool),
        Linear(Linear),
        /// With a score per leaf.
        Tree(Vec<Node>, Vec<f64>),
        Own(Part),
    }

    pub(super) struct Linear {
        pub(super) weights: Vector,
        pub(super) intercept: f64,
        pub(super) logistic: bool,
        pub(super) convergence: Option<Convergence>,
        pub(super) penalty: Option<(f64, f64)>,
    }

    pub(super) struct Convergence {
        pub(super) converged: bool,
        pub(super) iterations: usize,
        pub(super) residual: f64,
    }

    pub(super) enum Node {
        Leaf,
        Split { input: usize, threshold: f64, left: usize },
    }

    pub(super) struct Inference {
        pub(super) rule: Rule,
        pub(super) samples: usize,
        pub(super) seed: u64,
        pub(super) max_nodes: u64,
        pub(super) empty_is_perfect: bool,
    }

    pub(super) enum Rule {
        Greedy,
        SoftVote,
        Beam(usize),
        Exact,
        Marginal,
        FMeasure,
    }

    pub(super) struct Powerset {
        pub(super) nodes: Vec<Node>,
        pub(super) leaves: Vec<PowersetLeaf>,
        pub(super) constants: Vec<Option<bool>>,
    }

    pub(super) struct PowersetLeaf {
        pub(super) predicted: Vec<usize>,
        pub(super) shares: Vec<(usize, f64)>,
    }

    pub(super) struct Neighbours {
        pub(super) k: usize,
        pub(super) points: Points,
        /// The labels that each point has.
        pub(super) labels: Vec<Vec<usize>>,
        pub(super) scores: Vec<f64>,
        pub(super) constants: Vec<Option<bool>>,
    }

    pub(super) enum Points {
        Dense(Vec<f64>),
        Sparse(Vec<Vec<(usize, f64)>>),
    }

    pub(super) struct OutputCode {
        pub(super) weights: Vec<f64>,
        pub(super) precision: Vec<f64>,
        pub(super) exact: bool,
        pub(super) ridge: f64,
        pub(super) constants: Vec<Option<bool>>,
        pub(super) unconverged: Vec<(usize, Convergence)>,
    }

    /// A model around one other model.
    pub(super) enum Wrapper {
        Pipeline(Pipeline),
        Search(Search),
        /// Since version 2, and only last: what the innermost model's fit noticed in its data.
        Warnings(Vec<Warning>),
        /// Since version 2, and only first: the column that named the training rows.
        IdColumn(String),
    }

    pub(super) struct Pipeline {
        pub(super) schema: Schema,
        pub(super) steps: Vec<Step>,
        pub(super) cut: Cut,
        pub(super) basis: Basis,
        pub(super) at_least_one: bool,
    }

    pub(super) struct Step {
        /// That of the output.
        pub(super) coding: Option<usize>,
        pub(super) transform: Transform,
    }

    pub(super) enum Transform {
        Impute { fills: Vec<f64> },
        Scale { offsets: Vec<f64>, scales: Vec<f64> },
        TfIdf { idf: Vec<f64>, sublinear: bool, normalize: bool },
        Select { kept: Vec<usize>, warnings: Vec<Warning> },
        Own { noutputs: usize, part: Part },
        /// Since version 2. The step has numbers for these features, and then for any other.
        Narrow(Vec<usize>, Columnwise),
    }

    pub(super) enum Columnwise {
        Impute { fills: Vec<f64> },
        Scale { offsets: Vec<f64>, scales: Vec<f64> },
        TfIdf { idf: Vec<f64>, sublinear: bool, normalize: bool },
    }

    pub(super) struct Warning {
        /// Of the label or feature that it is about, or 0.
        pub(super) index: usize,
        pub(super) name: Option<String>,
        pub(super) kind: WarningKind,
    }

    pub(super) enum WarningKind {
        ConstantLabel(bool),
        NotConverged { iterations: usize, residual: f64 },
        // Since version 2.
        ExtremeValue { row: usize, value: f64 },
        UnscaledFeature { size: f64 },
        UnlabelledRows { share: f64 },
        SearchOverBudget { row: usize },
        NeverAbsent { present: usize },
    }

    pub(super) enum Cut {
        Model,
        Thresholds(Vec<f64>),
        TopK(usize),
    }

    pub(super) enum Basis {
        Probabilities,
        Scores,
    }

    pub(super) struct Search {
        pub(super) candidates: Vec<Candidate>,
        pub(super) best: usize,
    }

    pub(super) struct Candidate {
        pub(super) name: String,
        pub(super) metric: String,
        pub(super) values: Vec<Option<f64>>,
        pub(super) skipped: usize,
        pub(super) unconverged_folds: usize,
    }
}

impl File {
    /// The lowest format version that has all its records.
    pub(super) fn version(&self) -> u32 {
        let mut links = self.model.chains().iter().flatten();
        let is_new_warning = |warning: &Warning| {
            !matches!(
                warning.kind,
                WarningKind::ConstantLabel(_) | WarningKind::NotConverged { .. }
            )
        };
        let is_new_step = |step: &Step| match &step.transform {
            Transform::Own { .. } | Transform::Narrow(..) => true,
            Transform::Select { warnings, .. } => warnings.iter().any(is_new_warning),
            _ => false,
        };
        let has_new_record = matches!(self.model, Model::Own(_) | Model::NarrowOutputCode(..))
            || (self.wrappers.iter())
                .any(|it| matches!(it, Wrapper::Warnings(_) | Wrapper::IdColumn(_)))
            || links.any(|link| matches!(link.classifier, Classifier::Own(_)))
            || self.steps().any(is_new_step)
            || self.schemas().any(Schema::is_numbered)
            || self.steps().any(|step| step.coding >= Some(NUMBERED));
        if has_new_record { 2 } else { 1 }
    }

    pub(super) fn schemas(&self) -> impl Iterator<Item = &Schema> {
        let of_pipelines = self.wrappers.iter().filter_map(|wrapper| match wrapper {
            Wrapper::Pipeline(pipeline) => Some(&pipeline.schema),
            _ => None,
        });
        of_pipelines.chain([&self.schema])
    }

    pub(super) fn steps(&self) -> impl Iterator<Item = &Step> {
        self.wrappers.iter().flat_map(|wrapper| match wrapper {
            Wrapper::Pipeline(pipeline) => &pipeline.steps[..],
            _ => &[],
        })
    }
}

impl Schema {
    pub(super) fn is_numbered(&self) -> bool {
        self.coding >= Some(NUMBERED)
    }
}

impl Model {
    fn chains(&self) -> &[Vec<Link>] {
        match self {
            Self::Relevance(links) | Self::Chain(links, _) => std::slice::from_ref(links),
            Self::Ensemble(chains, _) => chains,
            _ => &[],
        }
    }
}
