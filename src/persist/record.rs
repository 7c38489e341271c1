//! What a model file holds, as `docs/model-format.md` describes it.
//!
//! The order of the fields and variants is the format, and stored files must load for ever: append
//! variants, and change none. Those whose names start with `Old` are read but never written.
//! No type contains itself, so decoding cannot recurse.

use serde::{Deserialize, Serialize};

/// This `coding` and the next stand for features named after their numbers, from 0 and from 1.
pub(super) const NUMBERED: usize = 1 << 30;

/// The number of a list in `codings`, and of a column there.
pub(super) type Place = (usize, usize);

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

    /// The body of a share's file. A link that another share fits is `Constant(false)`.
    pub(super) struct Share {
        pub(super) number: usize,
        pub(super) count: usize,
        /// Hashes of what the fit read.
        pub(super) data: u64,
        pub(super) learner: u64,
        pub(super) model: File,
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
        /// Each value follows the number of zeros before it.
        Singles(Vec<(u32, f32)>),
    }

    pub(super) enum Model {
        Relevance(Vec<Link>),
        Chain(Vec<Link>, Inference),
        Ensemble(Vec<Vec<Link>>, Inference),
        Powerset(Powerset),
        Neighbours(Neighbours),
        OutputCode(OutputCode),
        Own(Part),
        /// The weights are for these features, and then for any other.
        NarrowOutputCode(Vec<usize>, OutputCode),
        Forest(Forest, Inference),
    }

    /// A link, step or model of the user's.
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
        OldTree(Vec<Node>, Vec<f64>),
        OldOwn(Part),
        /// With the slope and the intercept of its calibration, if it has one.
        NonLinear(NonLinear, Option<(f64, f64)>),
    }

    pub(super) enum NonLinear {
        /// With a score per leaf.
        Tree(Vec<Node>, Vec<f64>),
        Own(Part),
        /// Without a map, it has that of the model's latest kernel link.
        Kernel(Option<KernelMap>, Linear),
        /// With each leaf's share of positives, and the prevalence.
        Forest(Vec<(ForestTree, Vec<f64>)>, f64),
        /// With what each leaf adds to the score, and the intercept.
        Boosted(Vec<(ForestTree, Vec<f64>)>, f64),
    }

    pub(super) struct KernelMap {
        pub(super) features: Vec<usize>,
        pub(super) knots: Vec<Vec<(f64, f64)>>,
        pub(super) nlandmarks: usize,
        /// A row for each of `features`.
        pub(super) landmarks: Points,
        pub(super) gamma: f64,
    }

    pub(super) struct ForestTree {
        pub(super) nodes: Vec<Node>,
        /// A bit for each node, lowest first.
        pub(super) missing_right: Vec<u8>,
    }

    /// Each set's number, and its share.
    pub(super) struct ForestLeaf(pub(super) Vec<(u32, f32)>);

    pub(super) struct Forest {
        pub(super) trees: Vec<(ForestTree, Vec<ForestLeaf>)>,
        /// The present labels, and the unknown.
        pub(super) sets: Vec<(Vec<usize>, Vec<usize>)>,
        pub(super) prevalences: Vec<f64>,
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
        /// The input, the threshold and the left child.
        Split(usize, f64, usize),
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
        // The same rules, for which `samples` counts draws.
        DrawnGreedy,
        DrawnSoftVote,
        DrawnBeam(usize),
        DrawnExact,
        DrawnMarginal,
        DrawnFMeasure,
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

    /// What stands before the last model. All but `Member` apply to the model or models after them.
    pub(super) enum Wrapper {
        Pipeline(Pipeline),
        Search(Search),
        /// What the fit of the model or blend right after it noticed in its data.
        Warnings(Vec<Warning>),
        /// The column that named the training rows. It comes first, after what codes the columns.
        IdColumn(String),
        /// A blend of the next models, one for each weight.
        Blend(Blend),
        /// An innermost model that is not the file's last.
        Member(Schema, Model),
        OldVocabulary(Vocabulary),
        /// The category that a column's other values count as. It comes after the vocabularies.
        Pool(Place, usize),
        /// The terms of a text column, whether their case is folded fully, and where each later addition to them
        /// starts. It comes before all others.
        Vocabulary(Vocabulary, bool, Vec<usize>),
        /// What a numeric column measures. It comes after the vocabularies.
        Unit(Place, Unit),
        /// These columns read cells as formats 1 and 2 did. It comes after the vocabularies.
        Legacy { coding: usize },
        /// That of the pipeline or innermost model right after it. It follows that model's warnings.
        Profile(Profile),
        /// That of the innermost model right after it. It follows that model's profile.
        Selection(Selection),
        /// The most features that a text keeps. It comes right after its vocabulary.
        TermsPerText(usize),
        /// That of the binary relevance or chain right after it. It follows that model's selection.
        SecondStage(SecondStage),
        /// The features that come before a vocabulary's terms. It follows that vocabulary and its limit.
        Embedding(Embedding),
        /// The further weights of the second stage right after it, and a vector for each label, end to end.
        NameVectors { weights: Vec<f64>, vectors: Vec<f32> },
        /// The first feature and the length of each of the user's vectors. It comes right after its profile.
        Vectors(Vec<(usize, usize)>),
        /// Each label's parents, and the exclusive groups, of every model in the file. It follows the column of ids.
        Taxonomy { parents: Vec<Vec<usize>>, groups: Vec<Vec<usize>> },
        /// The settings of the pipeline or innermost model after it, ascending by path. It comes before that model's other wrappers.
        Recipe(Vec<(String, String)>),
    }

    pub(super) struct Embedding {
        /// The encoder's id, and where it was.
        pub(super) encoder: String,
        pub(super) folder: Option<String>,
        pub(super) centre: Vec<f32>,
        pub(super) length: f64,
    }

    pub(super) struct SecondStage {
        pub(super) weights: Vec<f64>,
        pub(super) labels: Vec<StageLabel>,
        pub(super) additions: Vec<usize>,
        pub(super) threshold: f64,
        pub(super) at_least_one: bool,
    }

    pub(super) struct StageLabel {
        pub(super) log_rows: f32,
        pub(super) phrases: Vec<String>,
        pub(super) log_matches: f32,
        pub(super) companions: Vec<(usize, f32)>,
        pub(super) offset: f32,
        pub(super) slope: f32,
    }

    pub(super) struct Selection {
        pub(super) kept: Vec<usize>,
        pub(super) barred: Vec<usize>,
        pub(super) selector: Selector,
    }

    pub(super) enum Selector {
        Lasso,
        /// The features that entered as one, with the evidence that they needed.
        Pooled(Vec<(Vec<usize>, f64)>),
        Ranked,
    }

    pub(super) enum Unit {
        Named(String),
        /// With whether the day comes before the month, if the training file showed that.
        Date(Option<bool>),
        Time,
    }

    pub(super) struct Profile {
        pub(super) means: Vec<(usize, f64)>,
        /// Each with its feature, its two limits, and what a value beyond each becomes.
        pub(super) fences: Vec<(usize, [f64; 2], [f64; 2])>,
    }

    pub(super) struct Vocabulary {
        /// The columns that have it.
        pub(super) places: Vec<Place>,
        pub(super) words: usize,
        pub(super) characters: Option<(usize, usize)>,
        pub(super) hash_bits: Option<u32>,
        pub(super) terms: Vec<Term>,
        pub(super) idf: Option<Vec<f64>>,
    }

    pub(super) enum Term {
        Words(String),
        Characters(String),
        Bucket(u32),
    }

    pub(super) struct Blend {
        pub(super) weights: Vec<f64>,
        pub(super) inference: Inference,
        /// With whether each row gets at least one label.
        pub(super) thresholds: Option<(Vec<f64>, bool)>,
        /// Its intercept and slopes.
        pub(super) curve: Option<(f64, [f64; 2])>,
        pub(super) choices: Vec<String>,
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
        OldImpute(Vec<f64>),
        OldScale(Vec<f64>, Vec<f64>),
        OldTfIdf(Vec<f64>, bool, bool),
        Select { kept: Vec<usize>, warnings: Vec<Warning> },
        Own { noutputs: usize, part: Part },
        OldNarrow(Vec<usize>, Columnwise),
        /// If it lists features, the step has numbers for those, and then for any other.
        Columnwise(Option<Vec<usize>>, Columnwise),
    }

    pub(super) enum Columnwise {
        Impute { fills: Vec<f64> },
        Scale { offsets: Vec<f64>, scales: Vec<f64> },
        /// As `OldTfIdf`: the weights, whether counts are sublinear, and whether rows are normalised.
        TfIdf(Vec<f64>, bool, bool),
    }

    pub(super) struct Warning {
        /// Of the label or feature that it is about, or 0.
        pub(super) index: usize,
        pub(super) name: Option<String>,
        pub(super) kind: WarningKind,
    }

    pub(super) enum WarningKind {
        ConstantLabel(bool),
        /// The iterations, and the residual.
        NotConverged(usize, f64),
        OldExtremeValue { row: usize, value: f64 },
        UnscaledFeature { size: f64 },
        UnlabelledRows { share: f64 },
        SearchOverBudget { row: usize },
        NeverAbsent { present: usize },
        Outlier,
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
    pub(super) fn schemas(&self) -> impl Iterator<Item = &Schema> {
        let of_pipelines = self.wrappers.iter().filter_map(|wrapper| match wrapper {
            Wrapper::Pipeline(pipeline) => Some(&pipeline.schema),
            _ => None,
        });
        of_pipelines.chain(self.models().map(|(schema, _)| schema))
    }

    /// The innermost ones.
    pub(super) fn models(&self) -> impl Iterator<Item = (&Schema, &Model)> {
        let members = self.wrappers.iter().filter_map(|wrapper| match wrapper {
            Wrapper::Member(schema, model) => Some((schema, model)),
            _ => None,
        });
        members.chain([(&self.schema, &self.model)])
    }

    pub(super) fn steps(&self) -> impl Iterator<Item = &Step> {
        self.wrappers.iter().flat_map(|wrapper| match wrapper {
            Wrapper::Pipeline(pipeline) => &pipeline.steps[..],
            _ => &[],
        })
    }
}

impl Wrapper {
    pub(super) fn codes_columns(&self) -> bool {
        matches!(
            self,
            Self::OldVocabulary(_)
                | Self::Vocabulary(..)
                | Self::TermsPerText(_)
                | Self::Embedding(_)
                | Self::Pool(..)
                | Self::Unit(..)
                | Self::Legacy { .. }
        )
    }
}

impl Schema {
    pub(super) fn is_numbered(&self) -> bool {
        self.coding >= Some(NUMBERED)
    }
}

impl Inference {
    pub(super) fn is_drawn(&self) -> bool {
        use Rule::{Beam, Exact, FMeasure, Greedy, Marginal, SoftVote};
        !matches!(
            self.rule,
            Greedy | SoftVote | Beam(_) | Exact | Marginal | FMeasure
        )
    }
}

impl Model {
    pub(super) fn chains(&self) -> &[Vec<Link>] {
        match self {
            Self::Relevance(links) | Self::Chain(links, _) => std::slice::from_ref(links),
            Self::Ensemble(chains, _) => chains,
            _ => &[],
        }
    }

    pub(super) fn chains_mut(&mut self) -> &mut [Vec<Link>] {
        match self {
            Self::Relevance(links) | Self::Chain(links, _) => std::slice::from_mut(links),
            Self::Ensemble(chains, _) => chains,
            _ => &mut [],
        }
    }
}
