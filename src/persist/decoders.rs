//! The user's own links, steps and models, to and from their records.

use std::collections::BTreeMap;
use std::sync::Arc;

use ndarray::Array2;

use super::checks::require;
use super::encoders;
use super::record::{Embedding, Part};
use crate::data::{AsFeatures, Encoder, FeatureMatrix, Features, Schema};
use crate::error::{Error, Result, quoted};
use crate::model::{
    AnyModel, BinaryModel, LinearModel, MultiLabelModel, SavedPart, Step, TransformModel,
};

type ByTag<F> = BTreeMap<String, Arc<F>>;
type Decode<T> = dyn Fn(&[u8]) -> Result<T> + Send + Sync;
type DecodeModel = dyn Fn(&[u8], Schema) -> Result<AnyModel> + Send + Sync;

/// For each tag, the function that turns a [`SavedPart`](crate::SavedPart)'s bytes back into your
/// link, step or model. [`load_with`](crate::load_with) takes them, and any [encoder](Self::encoder).
///
/// The library checks the rest of the file, but only a decoder can check its own bytes. A second
/// decoder of one kind and tag replaces the first.
///
/// ```
/// use linfa_multilabel::{ndarray::{Array1, array}, *};
///
/// /// Scores every row by the label's log-odds in the training data.
/// struct Prior(f64);
///
/// impl BinaryModel for Prior {
///     fn decision_function(&self, x: &Inputs<'_>) -> Result<Array1<f64>> {
///         Ok(Array1::from_elem(x.nrows(), self.0))
///     }
///
///     fn to_saved_part(&self) -> Result<Option<SavedPart>> {
///         Ok(Some(SavedPart::new("example/prior/1", self.0.to_le_bytes())))
///     }
/// }
/// # struct Count;
/// # impl BinaryLearner for Count {
/// #     type Model = Prior;
/// #     fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<Prior> {
/// #         let count = |value| task.targets().iter().filter(|&&y| y == value).count() as f64;
/// #         Ok(Prior((count(true) / count(false)).ln()))
/// #     }
/// # }
///
/// let data = MultiLabelData::new(array![[1.0], [2.0], [3.0]], &array![[0], [1], [1]])?.with_min_support(1)?;
/// let mut file = Vec::new();
/// save_to(&BinaryRelevance::params(Count).fit(&data)?, &mut file)?;
///
/// let decoders = Decoders::new().link("example/prior/1", |bytes| {
///     Ok(Prior(f64::from_le_bytes(bytes.try_into().map_err(Error::custom)?)))
/// });
/// let model = load_from_with(&file[..], &decoders)?;
/// assert_eq!(model.decision_function(&array![[9.0]])?, array![[2.0_f64.ln()]]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Decoders {
    links: ByTag<Decode<Arc<dyn BinaryModel>>>,
    steps: ByTag<Decode<Step>>,
    models: ByTag<DecodeModel>,
    encoders: Vec<Arc<dyn Encoder>>,
}

impl Decoders {
    /// No decoders.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the decoder of the links that have this tag.
    pub fn link<M: BinaryModel>(
        mut self,
        tag: impl Into<String>,
        decode: impl Fn(&[u8]) -> Result<M> + Send + Sync + 'static,
    ) -> Self {
        (self.links).insert(
            tag.into(),
            Arc::new(move |bytes| Ok(Arc::new(decode(bytes)?))),
        );
        self
    }

    /// Adds the decoder of the pipeline steps that have this tag.
    pub fn step<M: TransformModel>(
        mut self,
        tag: impl Into<String>,
        decode: impl Fn(&[u8]) -> Result<M> + Send + Sync + 'static,
    ) -> Self {
        let decode = move |bytes: &[u8]| Ok(Step::new(decode(bytes)?));
        self.steps.insert(tag.into(), Arc::new(decode));
        self
    }

    /// Adds the decoder of the whole models that have this tag. The file keeps the model's
    /// [`Schema`], and the decoder is given it.
    pub fn model<M: MultiLabelModel>(
        mut self,
        tag: impl Into<String>,
        decode: impl Fn(&[u8], Schema) -> Result<M> + Send + Sync + 'static,
    ) -> Self {
        let decode = move |bytes: &[u8], schema| decode(bytes, schema).map(AnyModel::new);
        self.models.insert(tag.into(), Arc::new(decode));
        self
    }

    /// Adds an encoder for the models that were fitted with it: one of your own, or a `SentenceTransformer` whose folder has
    /// moved. Once one is added, a load opens no folder, and refuses a model that needs another. Give it in an `Arc` to share it.
    pub fn encoder(mut self, encoder: impl Encoder) -> Self {
        self.encoders.push(Arc::new(encoder));
        self
    }
}

impl PartReader for Decoders {
    fn link(&self, part: &Part, _: usize) -> Result<Arc<dyn BinaryModel>> {
        decode("link", &self.links, part, |decode| decode(&part.bytes))
    }

    fn step(&self, part: &Part) -> Result<Step> {
        decode("step", &self.steps, part, |decode| decode(&part.bytes))
    }

    fn model(&self, part: &Part, schema: Schema) -> Result<AnyModel> {
        let model = decode("model", &self.models, part, |decode| {
            decode(&part.bytes, schema.clone())
        })?;
        require(
            *model.schema() == schema,
            "the decoded model has another schema",
        )?;
        Ok(model)
    }

    fn encoder(&self, embedding: &Embedding) -> Result<Arc<dyn Encoder>> {
        encoders::find(embedding, &self.encoders)
    }
}

fn decode<F: ?Sized, T>(
    kind: &str,
    decoders: &ByTag<F>,
    part: &Part,
    call: impl FnOnce(&F) -> Result<T>,
) -> Result<T> {
    let tag = quoted(&part.tag);
    let cause = match decoders.get(&part.tag).map(|decoder| call(decoder)) {
        Some(Ok(decoded)) => return Ok(decoded),
        Some(Err(cause)) => format!("the decoder of the {kind} {tag} failed: {cause}"),
        None => format!(
            "there is no decoder for the {kind} {tag}: add one with `Decoders::{kind}`, and call `load_with`"
        ),
    };
    Err(Error::ModelFile { cause })
}

impl_debug!(Decoders { links.keys(), steps.keys(), models.keys() });

pub(super) fn capture_part(SavedPart { tag, bytes }: SavedPart) -> Part {
    Part { tag, bytes }
}

/// What turns a record back into a part.
pub(super) trait PartReader {
    fn link(&self, part: &Part, ninputs: usize) -> Result<Arc<dyn BinaryModel>>;

    /// The step's output has no width or names yet.
    fn step(&self, part: &Part) -> Result<Step>;

    fn model(&self, part: &Part, schema: Schema) -> Result<AnyModel>;

    fn encoder(&self, embedding: &Embedding) -> Result<Arc<dyn Encoder>>;
}

/// Parts that fit anywhere, so that a save, which has no decoders, can check the rest of the file.
pub(super) struct StandIns;

impl PartReader for StandIns {
    fn link(&self, _: &Part, ninputs: usize) -> Result<Arc<dyn BinaryModel>> {
        Ok(Arc::new(LinearModel::constant(ninputs, 0.0)))
    }

    fn step(&self, _: &Part) -> Result<Step> {
        Ok(Step::new(Unchanged))
    }

    fn model(&self, _: &Part, schema: Schema) -> Result<AnyModel> {
        Ok(AnyModel::new(Undecided(schema)))
    }

    fn encoder(&self, _: &Embedding) -> Result<Arc<dyn Encoder>> {
        Ok(Arc::new(encoders::StandIn))
    }
}

struct Unchanged;

impl TransformModel for Unchanged {
    fn transform(&self, x: &Features<'_>) -> Result<FeatureMatrix> {
        Ok(x.clone().into_owned())
    }
}

struct Undecided(Schema);

impl MultiLabelModel for Undecided {
    fn schema(&self) -> &Schema {
        &self.0
    }

    fn decision_function(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        Ok(Array2::zeros((self.0.admit(x)?.nrows(), self.nlabels())))
    }

    fn probabilities(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        Ok(self.decision_function(x)? + 0.5)
    }
}
