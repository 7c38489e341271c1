//! The trait of a sentence encoder, and calling one in batches.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use ndarray::Array2;

use crate::error::{Error, Result, quoted};
use crate::parallel::{self, lock};

/// Turns texts into vectors that are alike if the texts' meanings are. `SentenceTransformer` is one, and you can bring any other.
///
/// Give it to [`MultiLabelData::with_encoder`](crate::MultiLabelData::with_encoder). A saved model holds only its
/// [`id`](Self::id), so give it to `Decoders::encoder` to load that model.
///
/// ```
/// # #[cfg(all(feature = "text", feature = "persist"))] {
/// use linfa_multilabel::{ndarray::Array2, *};
///
/// /// Knows two topics.
/// struct Topics;
///
/// impl Encoder for Topics {
///     fn id(&self) -> String {
///         "example/topics/1".into()
///     }
///
///     fn encode(&self, texts: &[&str]) -> Result<Array2<f32>> {
///         let topics = [["parcel", "courier"], ["invoice", "refund"]];
///         let has = |row: usize, topic: usize| topics[topic].iter().any(|word| texts[row].contains(word));
///         Ok(Array2::from_shape_fn((texts.len(), 2), |(row, topic)| has(row, topic).into()))
///     }
/// }
///
/// let data = MultiLabelData::from_tags(["my parcel", "my invoice"], [["delivery"], ["billing"]])?;
/// let data = data.with_min_support(1)?.with_encoder(Topics)?;
/// let mut file = Vec::new();
/// save_to(&presets::pcc().fit(&data)?, &mut file)?;
///
/// let tagger = Tagger::new(load_from_with(&file[..], &Decoders::new().encoder(Topics))?);
/// assert_eq!(tagger.top("the courier", 1)?[0].name, "delivery");
/// # }
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
#[doc(alias = "embedding", alias = "Embedder")]
pub trait Encoder: Send + Sync + 'static {
    /// What a saved model knows this encoder by, such as a hash of its weights. It must change whenever the vectors do.
    fn id(&self) -> String;

    /// Gives a row for each text. All rows have one length, in every call, and only their directions matter.
    ///
    /// Several threads call this at once. No text is blank.
    ///
    /// # Errors
    /// Any, such as [`Error::custom`]. It ends the fit or the prediction.
    fn encode(&self, texts: &[&str]) -> Result<Array2<f32>>;

    /// The most texts that one call gets. A fit reports its progress, and can be cancelled, between calls.
    fn batch_size(&self) -> usize {
        32
    }

    /// Where a load looks for it.
    #[doc(hidden)]
    fn folder(&self) -> Option<&Path> {
        None
    }
}

impl<E: Encoder + ?Sized> Encoder for Arc<E> {
    fn id(&self) -> String {
        (**self).id()
    }

    fn encode(&self, texts: &[&str]) -> Result<Array2<f32>> {
        (**self).encode(texts)
    }

    fn batch_size(&self) -> usize {
        (**self).batch_size()
    }

    fn folder(&self) -> Option<&Path> {
        (**self).folder()
    }
}

/// An encoder, with the vector of each text that it has been given. It goes along with data and its folds, but is in no model.
pub(crate) struct EncodedTexts {
    pub(crate) encoder: Arc<dyn Encoder>,
    dimensions: OnceLock<usize>,
    /// By the trimmed text. Each has length 1, or is 0.
    vectors: Mutex<HashMap<Box<str>, Arc<[f32]>>>,
}

impl EncodedTexts {
    /// Without `dimensions`, the first batch decides them.
    pub(crate) fn new(encoder: Arc<dyn Encoder>, dimensions: Option<usize>) -> Arc<Self> {
        Arc::new(Self {
            encoder,
            dimensions: dimensions.map_or_else(OnceLock::new, OnceLock::from),
            vectors: Mutex::default(),
        })
    }

    /// Whether these are the vectors that `embedding` codes.
    pub(crate) fn serves(&self, embedding: &Embedding) -> bool {
        let dimensions = embedding.centre.len();
        self.encoder.id() == embedding.id
            && *self.dimensions.get_or_init(|| dimensions) == dimensions
    }

    /// `None` if the text is blank, or has not been added.
    pub(crate) fn vector(&self, text: &str) -> Option<Arc<[f32]>> {
        lock(&self.vectors).get(text.trim()).cloned()
    }

    /// Those of `texts` that have no vector yet, each once.
    pub(crate) fn new_among<'t>(&self, texts: &mut dyn Iterator<Item = &'t str>) -> Vec<&'t str> {
        let (known, mut seen) = (lock(&self.vectors), HashSet::new());
        let is_new =
            |text: &&'t str| !text.is_empty() && !known.contains_key(*text) && seen.insert(*text);
        texts.map(str::trim).filter(is_new).collect()
    }

    /// Encodes what [`Self::new_among`] gave, on all threads. `advance` is told the size of each finished batch.
    pub(crate) fn add(
        &self,
        texts: &[&str],
        advance: &(dyn Fn(usize) -> Result<()> + Sync),
    ) -> Result<()> {
        let batches = Vec::from_iter(texts.chunks(self.encoder.batch_size().max(1)));
        let encode = |at: usize| {
            self.add_batch(batches[at])?;
            advance(batches[at].len())
        };
        parallel::try_map_limited(batches.len(), parallel::threads(), &encode).map(drop)
    }

    fn add_batch(&self, texts: &[&str]) -> Result<()> {
        let rows = self.encoder.encode(texts)?;
        let (count, length) = rows.dim();
        let dimensions = *self.dimensions.get_or_init(|| length);
        let fault = if count != texts.len() {
            Some(format!("{count} vectors for {} texts", texts.len()))
        } else if length == 0 {
            Some("empty vectors".into())
        } else if length != dimensions {
            Some(format!(
                "vectors of {length} numbers, and earlier of {dimensions}"
            ))
        } else {
            let is_bad = |row: &usize| !rows.row(*row).iter().all(|it| it.is_finite());
            let text = (0..count).find(is_bad).map(|row| quoted(texts[row]));
            text.map(|text| format!("a vector that is not finite for {text}"))
        };
        if let Some(fault) = fault {
            let cause = format!("`{}` gave {fault}", self.encoder.id());
            return Err(Error::Encoder { cause });
        }
        for (&text, row) in texts.iter().zip(rows.outer_iter()) {
            let mut vector = row.to_vec();
            normalise(&mut vector);
            lock(&self.vectors).insert(text.into(), vector.into());
        }
        Ok(())
    }
}

/// Scales a vector to length 1, unless it is 0.
pub(crate) fn normalise(vector: &mut [f32]) {
    let squares: f64 = vector.iter().map(|&it| f64::from(it).powi(2)).sum();
    let length = squares.sqrt().max(f64::MIN_POSITIVE);
    (vector.iter_mut()).for_each(|it| *it = (f64::from(*it) / length) as f32);
}

/// How a text column's vectors become features.
#[derive(Clone)]
pub(crate) struct Embedding {
    pub(crate) encoder: Arc<dyn Encoder>,
    /// The encoder's.
    pub(crate) id: String,
    /// The mean of the training texts' vectors.
    pub(crate) centre: Vec<f32>,
    /// What a vector's difference from the centre is scaled to.
    pub(crate) length: f64,
}

impl Embedding {
    /// A smaller difference from the centre is mostly rounding, and is not scaled up all the way.
    const LEAST_DIFFERENCE: f64 = 0.01;

    /// Adds the features of a text that has this `vector` to `cells`, numbered from `start`.
    pub(crate) fn code(&self, vector: &[f32], start: usize, cells: &mut Vec<(usize, f64)>) {
        let differences =
            (vector.iter().zip(&self.centre)).map(|(own, centre)| f64::from(own - centre));
        let length = differences.clone().map(|it| it * it).sum::<f64>().sqrt();
        let scale = self.length / length.max(Self::LEAST_DIFFERENCE);
        cells.extend((start..).zip(differences.map(|it| scale * it)));
    }
}

impl PartialEq for Embedding {
    fn eq(&self, other: &Self) -> bool {
        (&self.id, &self.centre, self.length) == (&other.id, &other.centre, other.length)
    }
}
