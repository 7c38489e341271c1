//! Fitting one model on several machines, and adding labels to a fitted one.

use std::fmt::{self, Debug};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::OnceLock;

use super::frame::{self, Kind};
use super::{
    footprint, growth, inconsistent, load_error, models, parse, record, require_footprint,
    write_file,
};
use crate::data::{AsTrainingSet, Exposure, TrainingSet};
use crate::error::{Error, Result, quoted};
use crate::evaluation::validation::label_order;
use crate::model::{AnyModel, Estimator, MultiLabelModel, Portion};

/// One of N equal parts of a fit, which needs nothing from the others. [`Share::join`] makes
/// the model from their [`Share`]s.
///
/// It suits binary relevance, chains and ensembles, alone or in a pipeline that tunes no rule. Each
/// shard repeats the work that comes before the links, such as a search for their order. Give all of
/// them the same data, method and build of the program.
///
/// | Parameter | Default |
/// |---|---|
/// | [`adding_to`](Self::adding_to) | no model: all the labels are fitted |
///
/// ```
/// use linfa_multilabel::{synthetic::ChainData, *};
///
/// let (data, method) = (ChainData::new(100, 5, 20).generate()?, presets::cc());
/// let folder = tempfile::tempdir()?;
/// let files = [0, 1].map(|number| folder.path().join(format!("{number}.share")));
/// for (number, file) in files.iter().enumerate() {
///     Shard::new(number, 2)?.fit(&method, &data)?.save(file)?;
/// }
///
/// let model = Share::join([Share::load(&files[0])?, Share::load(&files[1])?])?;
/// assert_eq!(model.decision_function(&data)?, method.fit(&data)?.decision_function(&data)?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Shard {
    number: usize,
    count: usize,
    base: Option<AnyModel>,
}

impl Shard {
    /// Part `number` of `count`. Number them from 0, as MPI does, or from 1: `count` is the same part as 0.
    ///
    /// # Errors
    /// If `count` is 0, or less than `number`.
    pub fn new(number: usize, count: usize) -> Result<Self> {
        if count == 0 || number > count {
            return Err(not_a_shard(&format!("{number}/{count}")));
        }
        let base = None;
        Ok(Self {
            number,
            count,
            base,
        })
    }

    /// Fits only the labels that `model` lacks, and puts them after its own, whose links stay as they are.
    ///
    /// The data must have the model's labels too, which the new links may read. Its features are
    /// matched to the model's, and a pipeline keeps its fitted steps. A text's vocabulary gains the data's new terms,
    /// which only the new links read. Use the method
    /// that fitted the model, which is binary relevance or a chain, alone or in a pipeline without thresholds.
    ///
    /// ```
    /// use linfa_multilabel::{ndarray::array, *};
    ///
    /// let x = array![[-2.0], [-1.0], [1.0], [2.0]];
    /// let old = MultiLabelData::from_tags(x.clone(), [vec!["cold"], vec!["cold"], vec![], vec![]])?;
    /// let new = MultiLabelData::from_tags(x, [["cold"], ["cold"], ["balmy"], ["balmy"]])?;
    /// let model = presets::cc().fit(&old)?;
    ///
    /// let model = Share::join([Shard::new(1, 1)?.adding_to(model).fit(&presets::cc(), &new)?])?;
    /// assert_eq!(model.schema().label_names().unwrap(), ["cold", "balmy"]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn adding_to(mut self, model: impl MultiLabelModel) -> Self {
        self.base = Some(AnyModel::new(model));
        self
    }

    /// Fits this part's links, in the batches that a whole fit would use.
    ///
    /// # Errors
    /// As the estimator's `fit`. [`Error::Unsupported`] if the method cannot be shared out, or a file cannot hold
    /// its type. When adding labels, if the data lacks one of the model's or has no new one.
    pub fn fit(&self, estimator: &impl Estimator, data: &dyn AsTrainingSet) -> Result<Share> {
        let (data, fingerprint) = (data.as_training_set()?, OnceLock::new());
        let extended = (self.base.as_ref().map(|base| extending(base, &data))).transpose()?;
        let portion = Portion {
            index: self.number % self.count,
            count: self.count,
            base: extended.as_ref().map(|(base, _)| base),
            fingerprint: Some(&fingerprint),
        };
        let model =
            estimator.train_portion(extended.as_ref().map_or(&data, |it| &it.1), portion)?;
        let mut fingerprint = fingerprint.into_inner().unwrap_or_default();
        let (model, mut exposure) = models::capture(&model)?;
        if let Some(base) = &self.base {
            // The base's columns and links live on in the new model, but only the first share holds the links.
            let (base, of_base) = models::capture(base)?;
            exposure = exposure.or(of_base);
            let bytes = postcard::to_stdvec(&base).map_err(Error::custom)?;
            fingerprint.learner ^= u64::from(crc32fast::hash(&bytes));
        }
        let record = record::Share {
            number: self.number,
            count: self.count,
            data: fingerprint.data,
            learner: fingerprint.learner,
            model,
        };
        Ok(Share {
            record,
            exposure,
            path: None,
        })
    }
}

/// The model with any further terms that the data has, and the data with that model's features and its labels first.
fn extending<'a>(
    base: &AnyModel,
    data: &'a TrainingSet<'a>,
) -> Result<(AnyModel, TrainingSet<'a>)> {
    let model = base.schema();
    let order = match (model.label_names(), data.schema().label_names()) {
        (Some(_), Some(_)) => label_order(model, data.schema())?,
        _ => (0..data.nlabels()).collect(),
    };
    if order.len() <= model.nlabels() {
        let what = "label that the model lacks";
        return Err(Error::Empty { what });
    }
    let (mut base, mut columns) = (base.clone(), model.columns.clone());
    if let Some(old) = columns.as_ref().filter(|it| it.has_terms())
        && let Some(grown) = data.grown_columns(old)?
        && let Some(wider) = growth::grown(&base, old, &grown)?
    {
        (base, columns) = (wider, Some(grown));
    }
    let encoded = data.encoded_as(base.schema())?;
    // Coding a text makes new features anyway. Any others stay borrowed.
    let mut features = match encoded.encoder() {
        Some(_) => base.schema().conform(encoded.records())?.into_owned(),
        None => base.schema().conform(data.records())?,
    };
    if let Some(columns) = columns {
        features = features.with_columns(columns)?;
    }
    let data = encoded
        .with_label_order(&order)
        .with_taxonomy_of(base.schema())?
        .with_fixed_sources()
        .with_records(features)?;
    let data = data.fenced_as(base.schema())?.taken_as_coded();
    Ok((base, data))
}

/// Takes `I/N`, such as `2/8`.
impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = text.split_once('/');
        match parts.map(|(number, count)| (number.parse(), count.parse())) {
            Some((Ok(number), Ok(count))) => Self::new(number, count),
            _ => Err(not_a_shard(text)),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

fn not_a_shard(text: &str) -> Error {
    let expected = "I/N, with N at least 1 and I from 0 to N";
    Error::invalid_parameter("the shard", quoted(text), expected)
}

/// The links that one [`Shard`] has fitted, on their way to [`Share::join`].
///
/// Its file is no stored model: join it with the release that wrote it.
pub struct Share {
    pub(super) record: record::Share,
    pub(super) exposure: Option<Exposure>,
    path: Option<PathBuf>,
}

impl Share {
    /// Writes the share in one step, as [`save`](crate::save) does, so a job that dies leaves no part of a file.
    ///
    /// # Errors
    /// [`Error::PrivateData`] as for [`save`](crate::save), and [`Error::Io`] if the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        if let Some(exposure) = &self.exposure {
            return Err(exposure.refusal());
        }
        let bytes = postcard::to_extend(&self.record, frame::blank_header());
        let mut bytes = bytes.map_err(Error::custom)?;
        let least = footprint::least_body_length(&self.record.model);
        frame::seal(&mut bytes, Kind::Share, least.unwrap_or(0));
        write_file(path.as_ref(), &bytes)
    }

    /// Reads what [`Self::save`] wrote.
    ///
    /// # Errors
    /// [`Error::ModelFile`] if the file is not a share, or is cut short or damaged. [`Error::Io`] if
    /// it cannot be read.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let read = || {
            let (_, body) = frame::read_file(path, Kind::Share)?;
            let (record, _) = parse::<record::Share>(&body)?;
            Shard::new(record.number, record.count)
                .map(drop)
                .map_err(inconsistent)?;
            require_footprint(&record.model, &body).map(|_| record)
        };
        let record = read().map_err(|fault| load_error(Some(path), fault))?;
        let path = Some(path.into());
        Ok(Self {
            record,
            exposure: None,
            path,
        })
    }
}

/// Its number, and its file if it came from one.
impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "share {}/{}", self.record.number, self.record.count)?;
        (self.path.iter()).try_for_each(|path| write!(f, " ({})", path.display()))
    }
}

impl fmt::Debug for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Share").field(&self.to_string()).finish()
    }
}
