//! BERT's network (Devlin et al. 2019) and its relatives, from tokens to their last hidden states.
//!
//! The texts of a batch lie end to end, and only attention tells them apart, so no work is spent on padding.

use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{ApproxGelu, Gelu, Softmax};

use super::layers::{LayerNorm, Linear, multiply, view};
use super::settings::{Family, Settings, first_position};
use super::weights::Weights;
use crate::error::Result;

/// MPNet has a bias for each head and each of these ranges of the distance between two tokens.
const DISTANCE_BUCKETS: usize = 32;

pub(super) struct Network {
    width: usize,
    heads: usize,
    approximates_gelu: bool,
    padding_token: Option<u32>,
    /// A row for each token.
    tokens: Vec<f32>,
    /// A row for each position, with the embedding of the first segment added.
    positions: Vec<f32>,
    norm: LayerNorm,
    /// For MPNet, a row for each bucket, with a number for each head.
    distance_biases: Option<Vec<f32>>,
    layers: Vec<Layer>,
}

struct Layer {
    /// Gives the queries, the keys and the values, side by side.
    projections: Linear,
    attention_output: Linear,
    attention_norm: LayerNorm,
    expansion: Linear,
    contraction: Linear,
    output_norm: LayerNorm,
}

/// The names of a layer's tensors, in the order of its fields. The projections have three.
fn tensor_names(family: Family, layer: usize) -> [String; 8] {
    let (stack, names) = match family {
        Family::Bert | Family::Roberta => (
            "encoder",
            [
                "attention.self.query",
                "attention.self.key",
                "attention.self.value",
                "attention.output.dense",
                "attention.output.LayerNorm",
                "intermediate.dense",
                "output.dense",
                "output.LayerNorm",
            ],
        ),
        Family::MpNet => (
            "encoder",
            [
                "attention.attn.q",
                "attention.attn.k",
                "attention.attn.v",
                "attention.attn.o",
                "attention.LayerNorm",
                "intermediate.dense",
                "output.dense",
                "output.LayerNorm",
            ],
        ),
        Family::DistilBert => (
            "transformer",
            [
                "attention.q_lin",
                "attention.k_lin",
                "attention.v_lin",
                "attention.out_lin",
                "sa_layer_norm",
                "ffn.lin1",
                "ffn.lin2",
                "output_layer_norm",
            ],
        ),
    };
    names.map(|name| format!("{stack}.layer.{layer}.{name}"))
}

impl Layer {
    fn new(settings: &Settings, file: &Weights<'_>, number: usize) -> Result<Self> {
        let [
            query,
            key,
            value,
            output,
            first_norm,
            expansion,
            contraction,
            second_norm,
        ] = tensor_names(settings.family, number);
        let width = settings.width;
        let to_width = |names: &[&str], inputs| match Linear::new(file, names, inputs)? {
            layer if layer.outputs() == names.len() * width => Ok(layer),
            _ => Err(file.misfit(names[0])),
        };
        let expansion = Linear::new(file, &[&expansion], width)?;
        Ok(Self {
            projections: to_width(&[&query, &key, &value], width)?,
            attention_output: to_width(&[&output], width)?,
            attention_norm: LayerNorm::new(file, &first_norm, width, settings.epsilon)?,
            contraction: to_width(&[&contraction], expansion.outputs())?,
            expansion,
            output_norm: LayerNorm::new(file, &second_norm, width, settings.epsilon)?,
        })
    }
}

impl Network {
    pub(super) fn new(settings: &Settings, file: &Weights<'_>) -> Result<Self> {
        const POSITIONS: &str = "embeddings.position_embeddings.weight";
        const DISTANCES: &str = "encoder.relative_attention_bias.weight";
        let (width, heads) = (settings.width, settings.heads);
        let mut positions = file.matrix(POSITIONS, width)?;
        if positions.len() / width < first_position(settings.padding_token) + settings.max_tokens {
            return Err(file.misfit(POSITIONS));
        }
        if matches!(settings.family, Family::Bert | Family::Roberta) {
            let segments = file.matrix("embeddings.token_type_embeddings.weight", width)?;
            let first = segments[..width].iter().cycle();
            (positions.iter_mut().zip(first)).for_each(|(sum, segment)| *sum += segment);
        }
        let distance_biases = (settings.family == Family::MpNet)
            .then(|| file.matrix(DISTANCES, heads))
            .transpose()?;
        if (distance_biases.iter()).any(|all| all.len() < DISTANCE_BUCKETS * heads) {
            return Err(file.misfit(DISTANCES));
        }
        let layers = (0..settings.layers).map(|number| Layer::new(settings, file, number));
        Ok(Self {
            width,
            heads,
            approximates_gelu: settings.approximates_gelu,
            padding_token: settings.padding_token,
            tokens: file.matrix("embeddings.word_embeddings.weight", width)?,
            positions,
            norm: LayerNorm::new(file, "embeddings.LayerNorm", width, settings.epsilon)?,
            distance_biases,
            layers: layers.collect::<Result<_>>()?,
        })
    }

    pub(super) fn knows(&self, tokens: &[u32]) -> bool {
        let count = self.tokens.len() / self.width;
        tokens.iter().all(|&token| (token as usize) < count)
    }

    /// A row for each token of each text. The network knows the tokens, and no text is over the limit.
    pub(super) fn states(&self, texts: &[Vec<u32>]) -> Result<Vec<f32>> {
        let mut states = Vec::new();
        texts.iter().for_each(|it| self.embed(it, &mut states));
        self.norm.apply(&mut states);
        let (mut projected, mut expanded) = (Vec::new(), Vec::new());
        let mut attended = vec![0.0; states.len()];
        for layer in &self.layers {
            layer.projections.apply(&mut projected, &states)?;
            let mut start = 0;
            for tokens in texts.iter().filter(|tokens| !tokens.is_empty()) {
                let end = start + tokens.len() * self.width;
                self.attend(&projected[3 * start..3 * end], &mut attended[start..end])?;
                start = end;
            }
            layer.attention_output.add_to(&mut states, &attended)?;
            layer.attention_norm.apply(&mut states);
            layer.expansion.apply(&mut expanded, &states)?;
            match self.approximates_gelu {
                true => ApproxGelu {}.map_mut(&mut expanded),
                false => Gelu {}.map_mut(&mut expanded),
            }
            layer.contraction.add_to(&mut states, &expanded)?;
            layer.output_norm.apply(&mut states);
        }
        Ok(states)
    }

    fn embed(&self, tokens: &[u32], states: &mut Vec<f32>) {
        let mut next = first_position(self.padding_token);
        for &token in tokens {
            // A text may spell out the padding token, which has a position of its own.
            let is_padding = Some(token) == self.padding_token;
            let position = if is_padding { token as usize } else { next };
            next += usize::from(!is_padding);
            let of_token = &self.tokens[token as usize * self.width..][..self.width];
            let of_position = &self.positions[position * self.width..];
            states.extend(of_token.iter().zip(of_position).map(|(a, b)| a + b));
        }
    }

    /// Self-attention within one text, head by head.
    fn attend(&self, projected: &[f32], attended: &mut [f32]) -> Result<()> {
        let (count, size) = (attended.len() / self.width, self.width / self.heads);
        let (mut scores, mut output) = (vec![0.0; count * count], vec![0.0; count * size]);
        for head in 0..self.heads {
            let part = |at: usize| {
                let start = at * self.width + head * size;
                view(&projected[start..], [count, size], 3 * self.width)
            };
            let (queries, keys, values) = (part(0)?, part(1)?, part(2)?);
            let scale = (size as f32).sqrt().recip();
            multiply(&mut scores, scale, queries, keys.transposed())?;
            for (from, scores) in scores.chunks_exact_mut(count).enumerate() {
                if let Some(biases) = &self.distance_biases {
                    for (to, score) in scores.iter_mut().enumerate() {
                        *score += biases[distance_bucket(from, to) * self.heads + head];
                    }
                }
                Softmax::new_mut(scores).dispatch();
            }
            multiply(
                &mut output,
                1.0,
                view(&scores, [count, count], count)?,
                values,
            )?;
            let tokens = attended.chunks_exact_mut(self.width);
            for (token, output) in tokens.zip(output.chunks_exact(size)) {
                token[head * size..][..size].copy_from_slice(output);
            }
        }
        Ok(())
    }
}

/// Each direction has half of the buckets. Distances under 8 have one each, and longer ones one for each factor of √2.
fn distance_bucket(from: usize, to: usize) -> usize {
    const HALF: usize = DISTANCE_BUCKETS / 2;
    let bucket = match from.abs_diff(to) {
        near @ ..8 => near,
        far => (2 + far.saturating_mul(far).ilog2() as usize).min(HALF - 1),
    };
    bucket + HALF * usize::from(to > from)
}
