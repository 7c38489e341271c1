//! What a model's JSON files say of its network, its length limit and its pooling.

use std::fmt::Display;

use serde_json::Value;

use super::folder::Folder;
use crate::error::{Error, Result};

/// The variants' numbers are part of a model's hash, as are those of [`Pooling`].
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Family {
    Bert,
    DistilBert,
    MpNet,
    Roberta,
}

#[derive(Clone, Copy)]
pub(super) enum Pooling {
    First,
    Max,
    Mean,
    SumOverRoot,
}

/// A step after the pooling. A dense layer is at first the path of its weights.
pub(super) enum Module<L> {
    Dense { layer: L, has_tanh: bool },
    Normalise,
}

pub(super) struct Settings {
    /// Within the model's folder.
    pub(super) network_path: String,
    pub(super) family: Family,
    pub(super) width: usize,
    pub(super) layers: usize,
    pub(super) heads: usize,
    /// Whether GELU is computed by its approximation with tanh.
    pub(super) approximates_gelu: bool,
    /// What a layer normalisation adds to the variance.
    pub(super) epsilon: f32,
    /// Set if the positions are counted from the number after this token's.
    pub(super) padding_token: Option<u32>,
    pub(super) max_tokens: usize,
    pub(super) lowers_case: bool,
    pub(super) prompt: String,
    pub(super) pooling: Pooling,
    pub(super) after_pooling: Vec<Module<String>>,
}

/// The position of a text's first token.
pub(super) fn first_position(padding_token: Option<u32>) -> usize {
    padding_token.map_or(0, |token| token as usize + 1)
}

/// One JSON file.
struct Config<'a> {
    folder: &'a Folder,
    file: &'a str,
    json: Value,
}

impl<'a> Config<'a> {
    fn read(folder: &'a Folder, file: &'a str) -> Result<Self> {
        let json = folder.json(file)?;
        Ok(Self { folder, file, json })
    }

    fn fault(&self, cause: impl Display) -> Error {
        self.folder.fault(self.file, cause)
    }

    fn unsupported(&self, key: &str, supported: &str) -> Error {
        self.fault(format_args!(
            "`{key}` is {}, but only {supported} is supported",
            self.json[key]
        ))
    }

    fn count(&self, key: &str) -> Result<usize> {
        count(&self.json[key])
            .ok_or_else(|| self.fault(format_args!("`{key}` is no whole number above 0")))
    }

    /// Refuses any value of `key` other than `usual`, which is what its absence means.
    fn require_usual(&self, key: &str, usual: impl Into<Value>) -> Result<()> {
        let usual = usual.into();
        match self.json[key].is_null() || self.json[key] == usual {
            true => Ok(()),
            false => Err(self.unsupported(key, &usual.to_string())),
        }
    }
}

fn count(value: &Value) -> Option<usize> {
    let count = u32::try_from(value.as_u64()?).ok()?;
    (count > 0).then_some(count as usize)
}

impl Settings {
    pub(super) fn read(root: &Folder) -> Result<Self> {
        let list = Config::read(root, "modules.json")?;
        let modules = list.json.as_array().into_iter().flatten().map(|module| {
            let class = module["type"].as_str().unwrap_or_default();
            let class = class.rsplit('.').next().unwrap_or_default();
            (class, module["path"].as_str().unwrap_or_default())
        });
        let modules = Vec::from_iter(modules);
        let [
            ("Transformer", network_path),
            ("Pooling", pooling_path),
            others @ ..,
        ] = &modules[..]
        else {
            return Err(list.fault("the first modules must be a Transformer and a Pooling"));
        };
        let mut after_pooling = Vec::new();
        for &(class, path) in others {
            after_pooling.push(match class {
                "Normalize" => Module::Normalise,
                "Dense" => read_dense(&root.join(path), path)?,
                _ => return Err(list.fault(format_args!("the module {class} is not supported"))),
            });
        }
        let general = root.optional_json("config_sentence_transformers.json")?;
        let prompt = general["default_prompt_name"].as_str();
        let prompt = prompt.and_then(|name| general["prompts"][name].as_str());

        let folder = root.join(network_path);
        let config = Config::read(&folder, "config.json")?;
        let family = read_family(&config)?;
        let [width, layers, heads, activation] = match family {
            Family::DistilBert => ["dim", "n_layers", "n_heads", "activation"],
            _ => [
                "hidden_size",
                "num_hidden_layers",
                "num_attention_heads",
                "hidden_act",
            ],
        };
        let (width, heads) = (config.count(width)?, config.count(heads)?);
        if !width.is_multiple_of(heads) {
            return Err(config.fault("the heads do not divide the width"));
        }
        let approximates_gelu = match config.json[activation].as_str() {
            None | Some("gelu") => false,
            Some("gelu_new" | "gelu_fast" | "gelu_pytorch_tanh") => true,
            Some(_) => return Err(config.unsupported(activation, "gelu or its approximations")),
        };
        let padding_token = match family {
            Family::Bert | Family::DistilBert => None,
            Family::MpNet => Some(1),
            Family::Roberta => Some(
                config.json["pad_token_id"]
                    .as_u64()
                    .map_or(1, |it| it as u32),
            ),
        };
        let positions = config
            .count("max_position_embeddings")?
            .saturating_sub(first_position(padding_token));

        // Newer releases of sentence-transformers save the limit with the tokeniser.
        let sentences = Config::read(&folder, "sentence_bert_config.json")?;
        let limit = match sentences.json["max_seq_length"].is_null() {
            true => count(&folder.json("tokenizer_config.json")?["model_max_length"]),
            false => Some(sentences.count("max_seq_length")?),
        };
        Ok(Self {
            network_path: network_path.to_string(),
            family,
            width,
            layers: config.count(layers)?,
            heads,
            approximates_gelu,
            epsilon: config.json["layer_norm_eps"].as_f64().unwrap_or(1e-12) as f32,
            padding_token,
            max_tokens: limit.unwrap_or(positions).min(positions),
            lowers_case: sentences.json["do_lower_case"] == true,
            pooling: read_pooling(
                &root.join(pooling_path),
                prompt.is_some_and(|it| !it.is_empty()),
            )?,
            prompt: prompt.unwrap_or_default().into(),
            after_pooling,
        })
    }

    /// All that changes a vector, besides the weights and the tokeniser. Saved models hold its hash, so it must never change.
    pub(super) fn description(&self) -> String {
        let module = |module: &Module<String>| match module {
            Module::Dense { has_tanh: true, .. } => 't',
            Module::Dense { .. } => 'd',
            Module::Normalise => 'n',
        };
        let numbers = [
            self.family as usize,
            self.layers,
            self.heads,
            self.approximates_gelu.into(),
            self.epsilon.to_bits() as usize,
            first_position(self.padding_token),
            self.max_tokens,
            self.lowers_case.into(),
            self.pooling as usize,
        ];
        let modules = String::from_iter(self.after_pooling.iter().map(module));
        let numbers = numbers.map(|it| it.to_string()).join(" ");
        format!("{numbers} {modules} {}\n", self.prompt)
    }
}

fn read_family(config: &Config<'_>) -> Result<Family> {
    let family = match config.json["model_type"].as_str() {
        Some("bert") => Family::Bert,
        Some("distilbert") => Family::DistilBert,
        Some("mpnet") => Family::MpNet,
        Some("roberta" | "xlm-roberta" | "camembert") => Family::Roberta,
        _ => {
            let supported = "bert, distilbert, mpnet, roberta, xlm-roberta or camembert";
            return Err(config.unsupported("model_type", supported));
        }
    };
    config.require_usual("position_embedding_type", "absolute")?;
    config.require_usual("is_decoder", false)?;
    // Such a model has Python code of its own, whatever type it claims.
    match config.json["auto_map"].is_null() {
        true => Ok(family),
        false => Err(config.fault("the model runs code of its own (`auto_map`)")),
    }
}

fn read_pooling(folder: &Folder, has_prompt: bool) -> Result<Pooling> {
    let config = Config::read(folder, "config.json")?;
    if has_prompt {
        config.require_usual("include_prompt", true)?;
    }
    // A mode is named, alone or in a list, or else has a flag.
    let named = &config.json["pooling_mode"];
    let named = named
        .as_array()
        .map_or(std::slice::from_ref(named), Vec::as_slice);
    let mut modes = Vec::from_iter(named.iter().filter_map(Value::as_str));
    if modes.is_empty() {
        let flags = config.json.as_object().into_iter().flatten();
        let set = flags.filter(|(_, value)| **value == true);
        modes.extend(set.filter_map(|(key, _)| key.strip_prefix("pooling_mode_")));
    }
    match modes[..] {
        ["cls" | "cls_token"] => Ok(Pooling::First),
        ["max" | "max_tokens"] => Ok(Pooling::Max),
        ["mean" | "mean_tokens"] => Ok(Pooling::Mean),
        ["mean_sqrt_len_tokens"] => Ok(Pooling::SumOverRoot),
        _ => Err(config.fault(format_args!(
            "the pooling is {modes:?}, but only one of mean, cls, max and mean_sqrt_len_tokens is supported"
        ))),
    }
}

fn read_dense(folder: &Folder, path: &str) -> Result<Module<String>> {
    let config = Config::read(folder, "config.json")?;
    config.require_usual("module_input_name", "sentence_embedding")?;
    config.require_usual("use_residual", false)?;
    let class = config.json["activation_function"].as_str();
    let has_tanh = match class.and_then(|class| class.rsplit('.').next()) {
        None | Some("Tanh") => true,
        Some("Identity") => false,
        Some(_) => return Err(config.unsupported("activation_function", "Tanh or Identity")),
    };
    let layer = path.into();
    Ok(Module::Dense { layer, has_tanh })
}
