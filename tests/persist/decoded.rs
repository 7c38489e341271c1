//! Reading a new file by `docs/model-format.md` alone, as someone who was sent it could.

// A record must have all its fields to be parsed.
#![allow(dead_code)]

use serde::Deserialize;

use crate::HEADER;

type Schema = (usize, usize, Option<usize>, Option<Vec<String>>);
type Inference = (Rule, usize, u64, u64, bool);
type Convergence = (bool, usize, f64);
type Linear = (Vector, f64, bool, Option<Convergence>, Option<(f64, f64)>);
type Warning = (usize, Option<String>, Kind);
type Flags = Vec<Option<bool>>;
type Numbers = Vec<f64>;
pub(crate) type Column = (String, Option<Vec<String>>);
pub(crate) type Link = (usize, Vec<usize>, Classifier);
/// Its nodes, its bits for missing values, and a number for each leaf.
pub(crate) type Tree = (Vec<Node>, Vec<u8>, Numbers);

macro_rules! records {
    ($($record:item)*) => {$(#[derive(Deserialize)] $record)*};
}

records! {
    pub(crate) struct File {
        pub(crate) codings: Vec<Vec<Column>>,
        pub(crate) wrappers: Vec<Wrapper>,
        schema: Schema,
        model: Model,
    }

    pub(crate) enum Wrapper {
        Pipeline(Schema, Vec<(Option<usize>, Transform)>, Cut, usize, bool),
        Search(Never),
        Warnings(Vec<Warning>),
        IdColumn(String),
        Blend(Numbers, Inference, Option<(Numbers, bool)>, Option<[f64; 3]>, Vec<String>),
        Member(Schema, Model),
        OldVocabulary(Never),
        Pool([usize; 3]),
        Vocabulary(Vec<[usize; 2]>, usize, Option<[usize; 2]>, Option<u32>, Vec<Term>, Option<Numbers>, bool, Vec<usize>),
        Unit([usize; 2], Unit),
        Legacy(Never),
        Profile(Vec<(usize, f64)>, Vec<(usize, [f64; 4])>),
        Selection([Vec<usize>; 2], Selector),
        TermsPerText(usize),
        SecondStage(Numbers, Vec<StageLabel>, Vec<usize>, f64, bool),
        Embedding(String, Option<String>, Vec<f32>, f64),
        NameVectors(Numbers, Vec<f32>),
        Vectors(Vec<[usize; 2]>),
        Taxonomy([Vec<Vec<usize>>; 2]),
        Recipe(Vec<[String; 2]>),
    }

    pub(crate) struct StageLabel(f32, Vec<String>, f32, pub(crate) Vec<(usize, f32)>, [f32; 2]);

    pub(crate) enum Selector {
        Lasso,
        Pooled(Vec<(Vec<usize>, f64)>),
        Ranked,
    }

    pub(crate) enum Model {
        Relevance(Vec<Link>),
        Chain(Vec<Link>, Inference),
        Ensemble(Vec<Vec<Link>>, Inference),
        Powerset(Vec<Node>, Vec<PowersetLeaf>, Flags),
        Neighbours(Never),
        OutputCode(Numbers, Numbers, bool, f64, Flags, Vec<(usize, Convergence)>),
    }

    pub(crate) struct PowersetLeaf(Vec<usize>, Vec<(usize, f64)>);

    pub(crate) enum Classifier {
        Constant(bool),
        Linear(Linear),
        OldTree(Never),
        OldOwn(Never),
        NonLinear(NonLinear, Option<[f64; 2]>),
    }

    pub(crate) enum NonLinear {
        Tree(Vec<Node>, Numbers),
        Own(Never),
        Kernel(Option<Map>, Linear),
        Forest(Never),
        Boosted(Vec<Tree>, f64),
    }

    pub(crate) struct Map {
        pub(crate) features: Vec<usize>,
        pub(crate) knots: Vec<Vec<(f64, f64)>>,
        pub(crate) nlandmarks: usize,
        pub(crate) landmarks: Points,
        gamma: f64,
    }

    pub(crate) enum Transform {
        OldImpute(Never), OldScale(Never), OldTfIdf(Never), Select(Never), Own(Never), OldNarrow(Never),
        Columnwise(Option<Vec<usize>>, Step),
    }

    pub(crate) enum Kind {
        ConstantLabel(bool), NotConverged(usize, f64), OldExtremeValue(Never), UnscaledFeature(f64),
        UnlabelledRows(f64), SearchOverBudget(usize), NeverAbsent(usize), Outlier,
    }

    pub(crate) enum Rule {
        Greedy, SoftVote, Beam(usize), Exact, Marginal, FMeasure,
        DrawnGreedy, DrawnSoftVote, DrawnBeam(usize), DrawnExact, DrawnMarginal, DrawnFMeasure,
    }

    pub(crate) enum Step { Impute(Numbers), Scale(Numbers, Numbers), TfIdf(Numbers, bool, bool) }
    pub(crate) enum Unit { Named(String), Date(Option<bool>), Time }
    pub(crate) enum Cut { Model, Thresholds(Numbers), TopK(usize) }
    pub(crate) enum Term { Words(String), Characters(String), Bucket(u32) }
    pub(crate) enum Vector { Dense(Numbers), Sparse(Vec<(usize, f64)>), Singles(Vec<(u32, f32)>) }
    pub(crate) enum Points { Dense(Numbers), Sparse(Vec<Vec<(usize, f64)>>) }
    pub(crate) enum Node { Leaf, Split(usize, f64, usize) }
    /// Stands for a record that no default file may have, or that these tests do not write.
    pub(crate) enum Never {}
}

impl File {
    pub(crate) fn parse(file: &[u8]) -> Self {
        let (parsed, rest) = postcard::take_from_bytes(&file[HEADER..]).unwrap();
        assert!(rest.is_empty());
        parsed
    }

    /// Each with its label.
    pub(crate) fn non_linear_links(&self) -> Vec<(&Link, &NonLinear)> {
        let members = self.wrappers.iter().filter_map(|wrapper| match wrapper {
            Wrapper::Member(_, model) => Some(model),
            _ => None,
        });
        let links = members.chain([&self.model]).flat_map(|model| match model {
            Model::Relevance(links) | Model::Chain(links, _) => links.iter().collect(),
            Model::Ensemble(chains, _) => chains.iter().flatten().collect(),
            _ => Vec::new(),
        });
        let non_linear = links.filter_map(|link| match &link.2 {
            Classifier::NonLinear(model, _) => Some((link, model)),
            _ => None,
        });
        non_linear.collect()
    }

    pub(crate) fn powerset_tree(&self) -> Option<&[Node]> {
        match &self.model {
            Model::Powerset(nodes, ..) => Some(nodes),
            _ => None,
        }
    }

    pub(crate) fn terms(&self) -> impl Iterator<Item = &Term> {
        self.wrappers.iter().flat_map(|wrapper| match wrapper {
            Wrapper::Vocabulary(.., terms, _, _, _) => &terms[..],
            _ => &[],
        })
    }
}

/// For each input, the values above the first bound and up to the second.
#[derive(Clone)]
pub(crate) struct Region(pub(crate) Vec<(f64, f64)>);

impl Region {
    /// Those of a tree's leaves, in their order.
    pub(crate) fn of_leaves(nodes: &[Node], ninputs: usize) -> Vec<Self> {
        let mut regions = vec![Self(vec![(f64::MIN, f64::MAX); ninputs]); nodes.len()];
        for (at, node) in nodes.iter().enumerate() {
            if let Node::Split(input, threshold, left) = *node {
                (regions[left], regions[left + 1]) = (regions[at].clone(), regions[at].clone());
                (regions[left].0[input].1, regions[left + 1].0[input].0) = (threshold, threshold);
            }
        }
        let leaves = regions.into_iter().zip(nodes);
        leaves
            .filter(|it| matches!(it.1, Node::Leaf))
            .map(|it| it.0)
            .collect()
    }

    pub(crate) fn holds(&self, inputs: &[f64]) -> bool {
        (self.0.iter().zip(inputs)).all(|(&(low, high), &value)| low < value && value <= high)
    }

    pub(crate) fn intersection(&self, other: &Self) -> Option<Self> {
        let bounds = (self.0.iter().zip(&other.0)).map(|(a, b)| (a.0.max(b.0), a.1.min(b.1)));
        Some(Self(bounds.collect())).filter(|both| both.0.iter().all(|(low, high)| low < high))
    }
}
