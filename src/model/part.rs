//! The saved form of a link, step or model from outside the crate.

/// A link, step or model of your own, encoded for a model file.
///
/// Return one from `to_saved_part`, and `save` stores it with the rest of the model. `load_with`
/// hands the bytes to the decoder that has the tag: `Decoders` has a whole example.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SavedPart {
    pub(crate) tag: String,
    pub(crate) bytes: Vec<u8>,
}

impl SavedPart {
    /// `tag` names the encoding, as in `"my-crate/stump/1"`. Change it when the encoding changes,
    /// and keep the old decoder.
    pub fn new(tag: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            tag: tag.into(),
            bytes: bytes.into(),
        }
    }
}
