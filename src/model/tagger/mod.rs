//! Asking a fitted model about one row: its tags by name, and the reasons for them.

mod causes;
mod explanation;
mod linear;
mod row;
mod scores;
mod shapley;
mod tagger;

pub use explanation::{Effect, EffectKind, Explanation, Tag};
pub use row::AsRow;
pub use tagger::Tagger;
