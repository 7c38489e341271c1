//! Loads a model from bytes and tags one row, natively or as a WebAssembly module.

use std::cell::RefCell;

use linfa_multilabel::{MultiLabelModel, Result, Tagger, load_from, sprs::CsVec};

/// Each tag of `text` with its score, and then the predicted tags. An empty text stands for a row of numbers.
pub fn answer(model: &[u8], text: &str) -> String {
    tags(model, text).unwrap_or_else(|error| format!("error: {error}"))
}

fn tags(model: &[u8], text: &str) -> Result<String> {
    let tagger = Tagger::new(load_from(model)?);
    let numbers = CsVec::new(tagger.model().nfeatures(), vec![0], vec![0.5]);
    let (top, predicted) = match text {
        "" => (tagger.top(&numbers, 5)?, tagger.predict(&numbers)?),
        _ => (tagger.top(text, 5)?, tagger.predict(text)?),
    };
    let mut words = Vec::new();
    for tag in top {
        // The last bits of `exp` and `ln` depend on the platform.
        let probability = tag.probability.unwrap_or(f64::NAN);
        words.push(format!("{}={:.8}/{probability:.8}", tag.name, tag.score));
    }
    words.push("->".into());
    words.extend(predicted.into_iter().map(|tag| tag.name));
    Ok(words.join(" "))
}

thread_local! {
    /// The model and the text on the way in, and the answer on the way out.
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Gives the buffer this length, keeping its content, and tells where it is.
#[unsafe(no_mangle)]
pub extern "C" fn buffer(length: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        buffer.resize(length, 0);
        buffer.as_mut_ptr()
    })
}

/// Replaces the model and the text in the buffer by the answer, and gives its length.
#[unsafe(no_mangle)]
pub extern "C" fn run(model_length: usize) -> usize {
    BUFFER.with_borrow_mut(|buffer| {
        let (model, text) = buffer.split_at(model_length);
        *buffer = answer(model, &String::from_utf8_lossy(text)).into_bytes();
        buffer.len()
    })
}
