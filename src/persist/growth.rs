//! Making room in a fitted model for further terms, whose weights are 0.

use super::record::{
    Classifier, Columnwise, Link, Model, Node, NonLinear, Selector, Step, Transform, Vector,
    Wrapper,
};
use super::{Decoders, models, values};
use crate::data::Columns;
use crate::error::{Error, Result};
use crate::model::{AnyModel, MultiLabelModel};

/// For each text column, the feature after its old terms, and the number of new terms there.
struct Gaps(Vec<(usize, usize)>);

/// The model on the `grown` columns, with the same predictions. `None` if it is of a kind that takes no further labels.
pub(super) fn grown(model: &AnyModel, old: &Columns, grown: &Columns) -> Result<Option<AnyModel>> {
    let mut gaps = Gaps(Vec::new());
    for ((old, start), new) in old.with_starts().zip(grown.list()) {
        if new.is_text() {
            (gaps.0).push((start + old.width(), new.width() - old.width()));
        }
    }
    let (mut file, exposure) = models::capture_with(model, Some(grown))?;
    let is_mixture = |it: &Wrapper| matches!(it, Wrapper::Blend(_) | Wrapper::Search(_));
    if file.wrappers.iter().any(is_mixture)
        || !matches!(file.model, Model::Relevance(_) | Model::Chain(..))
    {
        return Ok(None);
    }
    for wrapper in &mut file.wrappers {
        match wrapper {
            Wrapper::Pipeline(pipeline) => {
                pipeline.schema.nfeatures = grown.width();
                for step in &mut pipeline.steps {
                    gaps.widen_step(step)?;
                }
            }
            Wrapper::Profile(profile) => {
                gaps.shift(profile.means.iter_mut().map(|it| &mut it.0));
                gaps.shift(profile.fences.iter_mut().map(|it| &mut it.0));
            }
            Wrapper::Vectors(spans) => gaps.shift(spans.iter_mut().map(|it| &mut it.0)),
            Wrapper::Selection(selection) => {
                gaps.shift(selection.kept.iter_mut().chain(&mut selection.barred));
                if let Selector::Pooled(sets) = &mut selection.selector {
                    gaps.shift(sets.iter_mut().flat_map(|set| &mut set.0));
                }
            }
            _ => {}
        }
    }
    file.schema.nfeatures = grown.width();
    for link in file.model.chains_mut().iter_mut().flatten() {
        gaps.widen_link(link, model.nfeatures())?;
    }
    let encoders = grown.embeddings().map(|it| it.0.encoder.clone());
    let decoders = encoders.fold(Decoders::new(), Decoders::encoder);
    models::restore(file, &decoders, exposure.as_ref()).map(Some)
}

impl Gaps {
    fn shift<'a>(&self, inputs: impl IntoIterator<Item = &'a mut usize>) {
        for input in inputs {
            let before = self.0.iter().filter(|gap| gap.0 <= *input);
            *input += before.map(|gap| gap.1).sum::<usize>();
        }
    }

    /// Gives the new terms `value`, or else the number of the feature before them, which is the rarest old term.
    fn fill(&self, numbers: &mut Vec<f64>, value: Option<f64>) {
        for &(at, count) in self.0.iter().rev() {
            let value = value.or(numbers[..at].last().copied()).unwrap_or(1.0);
            numbers.splice(at..at, std::iter::repeat_n(value, count));
        }
    }

    fn widen_step(&self, step: &mut Step) -> Result<()> {
        match &mut step.transform {
            Transform::Columnwise(None, Columnwise::Impute { fills }) => {
                self.fill(fills, Some(0.0))
            }
            Transform::Columnwise(None, Columnwise::Scale { offsets, scales }) => {
                self.fill(offsets, Some(0.0));
                self.fill(scales, None);
            }
            _ => return Err(refusal("a step other than `Impute` and `Scale`")),
        }
        Ok(())
    }

    fn widen_link(&self, link: &mut Link, nfeatures: usize) -> Result<()> {
        let shift_nodes = |nodes: &mut [Node]| {
            for node in nodes {
                if let Node::Split(input, ..) = node {
                    self.shift([input]);
                }
            }
        };
        match &mut link.classifier {
            Classifier::Constant(_) => {}
            Classifier::Linear(linear) => {
                let weights = std::mem::replace(&mut linear.weights, Vector::Sparse(Vec::new()));
                let mut entries = values::restore_weights(weights, nfeatures + link.parents.len())?;
                self.shift(entries.iter_mut().map(|entry| &mut entry.0));
                linear.weights = Vector::Sparse(entries);
            }
            Classifier::NonLinear(model, _) => match model {
                NonLinear::Tree(nodes, _) => shift_nodes(nodes),
                NonLinear::Forest(trees, _) | NonLinear::Boosted(trees, _) => {
                    trees.iter_mut().for_each(|it| shift_nodes(&mut it.0.nodes))
                }
                NonLinear::Kernel(map, _) => {
                    self.shift(map.iter_mut().flat_map(|it| &mut it.features))
                }
                NonLinear::Own(_) => return Err(refusal("a link of your own")),
            },
            _ => return Err(refusal("a link of your own")),
        }
        Ok(())
    }
}

fn refusal(part: &str) -> Error {
    Error::unsupported(
        format!("the data has terms that the model lacks, and {part} cannot take more"),
        "fit all the labels again",
    )
}
