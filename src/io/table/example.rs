//! The first cell of some kind in a column.

use crate::error::quoted;
use crate::io::fault::Fault;

/// A cell that a message can point to.
pub(super) struct Example {
    pub(super) line: usize,
    pub(super) text: String,
}

impl Example {
    /// `cause` follows the cell's text in the message.
    pub(super) fn fault(&self, cause: &str) -> Fault {
        Fault::new(format!("{} {cause}", quoted(&self.text))).at_line(self.line)
    }
}

/// The first cell of some kind.
pub(super) type First = Option<Box<Example>>;

pub(super) fn note(first: &mut First, line: usize, text: &str) {
    first.get_or_insert_with(|| {
        Box::new(Example {
            line,
            text: text.into(),
        })
    });
}
