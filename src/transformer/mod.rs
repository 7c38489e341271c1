//! Running a pretrained sentence-transformers model from its folder.

mod folder;
mod layers;
mod network;
mod settings;
mod weights;

use std::path::{Path, PathBuf};

use ndarray::Array2;
use tokenizers::{EncodeOptions, Tokenizer, TruncationParams};
use xxhash_rust::xxh3::Xxh3;

use folder::Folder;
use layers::Linear;
use network::Network;
use settings::{Module, Pooling, Settings};
use weights::Weights;

use crate::data::{Encoder, normalise};
use crate::error::{Error, Result};
use crate::parallel;

/// The texts of one pass through the network have about this many tokens, whose states then stay in the cache.
const TOKENS_PER_PASS: usize = 256;

/// A pretrained [sentence-transformers](https://www.sbert.net) model, run on the processor in `f32`. It is an [`Encoder`].
///
/// The network may be BERT, DistilBERT, MPNet, RoBERTa, XLM-RoBERTa or CamemBERT. The tokeniser, the length limit, the
/// default prompt, the pooling and any dense layer are the model's own. It reads its folder and nothing else.
///
/// ```no_run
/// use linfa_multilabel::{io::ReadOptions, metrics::Metric, *};
///
/// let data = ReadOptions::new().text(["text"]).tags("tags").read("examples/tickets.csv")?;
/// let data = data.with_encoder(SentenceTransformer::open("all-MiniLM-L6-v2")?)?;
/// save(&presets::auto(Metric::micro_f1()).fit(&data)?, "tickets.model")?;
///
/// let tagger = Tagger::new(load("tickets.model")?);
/// println!("{}", tagger.top("The courier never came", 1)?[0]);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "SBERT", alias = "BERT", alias = "MiniLM")]
pub struct SentenceTransformer {
    folder: PathBuf,
    id: String,
    tokeniser: Tokenizer,
    settings: Settings,
    network: Network,
    after_pooling: Vec<Module<Linear>>,
}

impl SentenceTransformer {
    /// Reads a model's folder, as the Hugging Face hub has it or sentence-transformers saves it. That has `modules.json`,
    /// `config.json`, `tokenizer.json` and `model.safetensors`.
    ///
    /// # Errors
    /// [`Error::Encoder`], which names the file, if one is missing or damaged, or asks for something that is not supported.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let root = Folder::open(folder.as_ref())?;
        let settings = Settings::read(&root)?;
        let inner = root.join(&settings.network_path);
        let mut hash = Xxh3::new();
        hash.update(settings.description().as_bytes());

        // Git on Windows changes the ends of lines, which must not change the hash.
        let json = inner.text("tokenizer.json")?.replace('\r', "");
        hash.update(json.as_bytes());
        let tokeniser =
            tokenizers::from_str(&json).map_err(|cause| inner.fault("tokenizer.json", cause))?;

        let bytes = Weights::read(&inner)?;
        hash.update(&bytes);
        let network = Network::new(&settings, &Weights::parse(&inner, &bytes)?)?;
        let (mut after_pooling, mut width) = (Vec::new(), settings.width);
        for module in &settings.after_pooling {
            after_pooling.push(match module {
                Module::Normalise => Module::Normalise,
                Module::Dense { layer, has_tanh } => {
                    let folder = root.join(layer);
                    let bytes = Weights::read(&folder)?;
                    hash.update(&bytes);
                    let layer = Linear::new(&Weights::parse(&folder, &bytes)?, &["linear"], width)?;
                    width = layer.outputs();
                    let has_tanh = *has_tanh;
                    Module::Dense { layer, has_tanh }
                }
            });
        }
        Ok(Self {
            id: format!("xxh3:{:032x}", hash.digest128()),
            folder: root.into_path(),
            tokeniser,
            settings,
            network,
            after_pooling,
        })
    }

    /// The length of each vector.
    pub fn dimensions(&self) -> usize {
        let of_dense = self.after_pooling.iter().rev().find_map(|it| match it {
            Module::Dense { layer, .. } => Some(layer.outputs()),
            Module::Normalise => None,
        });
        of_dense.unwrap_or(self.settings.width)
    }

    /// How many of a text's tokens are read. That is the model's own limit.
    pub fn max_tokens(&self) -> usize {
        self.settings.max_tokens
    }

    fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        let mut text = format!("{}{text}", self.settings.prompt);
        if self.settings.lowers_case {
            text = text.to_lowercase();
        }
        let options = (EncodeOptions::default().without_padding())
            .with_truncation(TruncationParams::new(self.max_tokens()));
        let fault = |cause: &dyn std::fmt::Display| Error::Encoder {
            cause: format!("the tokeniser of {} {cause}", self.folder.display()),
        };
        let encodings = (self.tokeniser.encode(text, &options).wait())
            .map_err(|cause| fault(&format_args!("failed: {cause}")))?;
        let tokens = encodings.first().map_or(&[][..], |it| it.ids());
        match tokens.len() <= self.max_tokens() && self.network.knows(tokens) {
            true => Ok(tokens.to_vec()),
            false => Err(fault(&"gives tokens that its network lacks")),
        }
    }

    /// The vectors of some texts, end to end.
    fn vectors(&self, texts: &[Vec<u32>]) -> Result<Vec<f32>> {
        let width = self.settings.width;
        let (states, mut start) = (self.network.states(texts)?, 0);
        let mut vectors = Vec::new();
        for tokens in texts {
            let own = &states[start..][..tokens.len() * width];
            start += own.len();
            let mut vector = pool(self.settings.pooling, own, width);
            for module in &self.after_pooling {
                match module {
                    Module::Normalise => normalise(&mut vector),
                    Module::Dense { layer, has_tanh } => {
                        let mut output = vec![0.0; layer.outputs()];
                        layer.add_to(&mut output, &vector)?;
                        if *has_tanh {
                            output.iter_mut().for_each(|it| *it = it.tanh());
                        }
                        vector = output;
                    }
                }
            }
            vectors.extend(vector);
        }
        Ok(vectors)
    }
}

/// One vector from the `states` of a text's tokens.
fn pool(pooling: Pooling, states: &[f32], width: usize) -> Vec<f32> {
    let mut tokens = states.chunks_exact(width);
    let count = tokens.len().max(1) as f32;
    let mut pooled = tokens.next().map_or_else(|| vec![0.0; width], Vec::from);
    let (combine, divisor): (fn(f32, f32) -> f32, _) = match pooling {
        Pooling::First => return pooled,
        Pooling::Max => (f32::max, 1.0),
        Pooling::Mean => (|a, b| a + b, count),
        Pooling::SumOverRoot => (|a, b| a + b, count.sqrt()),
    };
    for token in tokens {
        (pooled.iter_mut().zip(token)).for_each(|(all, &own)| *all = combine(*all, own));
    }
    pooled.iter_mut().for_each(|it| *it /= divisor);
    pooled
}

impl Encoder for SentenceTransformer {
    /// A hash of the weights, the tokeniser and the settings. It does not depend on where the folder is.
    fn id(&self) -> String {
        self.id.clone()
    }

    /// This uses all threads. A text's vector does not depend on the other texts.
    fn encode(&self, texts: &[&str]) -> Result<Array2<f32>> {
        let texts = parallel::try_map(texts.len(), |at| self.tokens(texts[at]))?;
        let (mut passes, mut start, mut count) = (Vec::new(), 0, 0);
        for (at, tokens) in texts.iter().enumerate() {
            count += tokens.len();
            if count >= TOKENS_PER_PASS || at + 1 == texts.len() {
                passes.push(&texts[start..=at]);
                (start, count) = (at + 1, 0);
            }
        }
        let pass = |at: usize| self.vectors(passes[at]);
        // rten's kernels use the pool too, even for a single pass.
        let vectors = parallel::in_live_pool(|| {
            parallel::try_map_limited(passes.len(), parallel::threads(), &pass)
        })?;
        Array2::from_shape_vec((texts.len(), self.dimensions()), vectors.concat())
            .map_err(Error::custom)
    }

    /// Few, so that a fit on long texts is soon cancelled.
    fn batch_size(&self) -> usize {
        16
    }

    fn folder(&self) -> Option<&Path> {
        Some(&self.folder)
    }
}

impl_debug!(SentenceTransformer {
    folder,
    id,
    dimensions(),
    max_tokens()
});
