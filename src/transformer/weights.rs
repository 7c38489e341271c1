//! The tensors of a safetensors file, as `f32`.

use half::{bf16, f16};
use safetensors::{Dtype, SafeTensors};

use super::folder::Folder;
use crate::error::{Error, Result};

const FILE: &str = "model.safetensors";

pub(super) struct Weights<'a> {
    folder: &'a Folder,
    tensors: SafeTensors<'a>,
    /// What all the names start with, as `bert.` does in a model that was saved with a head.
    prefix: String,
}

impl<'a> Weights<'a> {
    pub(super) fn read(folder: &Folder) -> Result<Vec<u8>> {
        if !folder.has(FILE) && folder.has("pytorch_model.bin") {
            let cause = "the file is missing, and PyTorch's is not read: load the model in sentence-transformers, and save it";
            return Err(folder.fault(FILE, cause));
        }
        folder.bytes(FILE)
    }

    pub(super) fn parse(folder: &'a Folder, bytes: &'a [u8]) -> Result<Self> {
        let tensors = SafeTensors::deserialize(bytes).map_err(|cause| {
            folder.fault(FILE, format_args!("it is damaged or cut short ({cause})"))
        })?;
        let names = tensors.names().into_iter();
        let prefixes = names.filter_map(|it| it.strip_suffix("embeddings.word_embeddings.weight"));
        Ok(Self {
            prefix: prefixes.min().unwrap_or_default().into(),
            folder,
            tensors,
        })
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.tensors
            .tensor(&format!("{}{name}", self.prefix))
            .is_ok()
    }

    pub(super) fn misfit(&self, name: &str) -> Error {
        let cause = format_args!("the tensor `{name}` is missing, or does not suit config.json");
        self.folder.fault(FILE, cause)
    }

    /// At least one row of `width` numbers, end to end.
    pub(super) fn matrix(&self, name: &str, width: usize) -> Result<Vec<f32>> {
        self.tensor(
            name,
            &|shape| matches!(*shape, [rows, it] if rows > 0 && it == width),
        )
    }

    pub(super) fn vector(&self, name: &str, length: usize) -> Result<Vec<f32>> {
        self.tensor(name, &|shape| shape == [length])
    }

    fn tensor(&self, name: &str, suits: &dyn Fn(&[usize]) -> bool) -> Result<Vec<f32>> {
        let tensor = self.tensors.tensor(&format!("{}{name}", self.prefix)).ok();
        let tensor = (tensor.filter(|it| suits(it.shape()))).ok_or_else(|| self.misfit(name))?;
        let halves = tensor.data().as_chunks().0.iter().copied();
        Ok(match tensor.dtype() {
            Dtype::F32 => {
                let singles = tensor.data().as_chunks().0.iter().copied();
                singles.map(f32::from_le_bytes).collect()
            }
            Dtype::F16 => halves.map(|it| f16::from_le_bytes(it).into()).collect(),
            Dtype::BF16 => halves.map(|it| bf16::from_le_bytes(it).into()).collect(),
            other => {
                let cause = format_args!("`{name}` holds {other}, and not F32, F16 or BF16");
                return Err(self.folder.fault(FILE, cause));
            }
        })
    }
}
