//! Columns of raw text: giving them in memory, and coding them by their vocabularies.

use std::sync::{Arc, LazyLock};

use crate::data::sealed::Sealed;
use crate::data::{
    AsFeatures, Column, Columns, EncodedTexts, Encoder, FeatureMatrix, Features, Scanner,
    SparseBuilder,
};
use crate::error::{Error, Result, require_count};
use crate::parallel;

/// The name of a text column that was given none.
pub(crate) const UNNAMED_TEXT: &str = "text";

const ROWS_PER_JOB: usize = 128;
/// The jobs' rows are held twice until they are joined.
const JOBS_AT_ONCE: usize = 32;

/// The columns of strings that are given alone.
pub(crate) static LONE_TEXT: LazyLock<Arc<Columns>> = LazyLock::new(|| {
    let columns = Columns::new(vec![Column::text(UNNAMED_TEXT, None)]);
    Arc::new(columns.expect("one name is distinct"))
});

impl Features<'_> {
    /// Adds a column of text. Features that have no names yet are named `0`, `1`, ...
    ///
    /// ```
    /// use linfa_multilabel::{FeatureMatrix, ndarray::array};
    ///
    /// let x = FeatureMatrix::from(array![[12.0], [80.0]])
    ///     .with_names(["price"])?
    ///     .with_text("review", ["Cheap and cheerful", "Not worth it"])?;
    /// assert_eq!(x.text(1, "review"), Some("Not worth it"));
    /// # Ok::<(), linfa_multilabel::Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless there is one text per row. If the name is taken, or a model has vectorised these features.
    pub fn with_text(
        self,
        name: impl Into<String>,
        texts: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self> {
        let texts: Arc<[Arc<str>]> = texts.into_iter().map(|it| it.as_ref().into()).collect();
        require_count("texts, one per row", self.nrows(), texts.len())?;
        let mut columns: Vec<Column> = match self.coding() {
            None => Vec::from_iter((0..self.ncols()).map(|at| Column::numeric(at.to_string()))),
            Some(columns) => columns.raw().list().into(),
        };
        columns.push(Column::text(name, None));
        let all = self.texts().iter().cloned().chain([texts]).collect();
        let named = self.with_columns(Arc::new(Columns::new(columns)?))?;
        Ok(named.with_texts(all))
    }

    /// A cell of a text column. `None` if there is no such row or column, or a model has vectorised it.
    pub fn text(&self, row: usize, column: &str) -> Option<&str> {
        let at = (self.coding()?.text_columns()).position(|it| it.name() == column)?;
        Some(self.texts().get(at)?.get(row)?)
    }

    /// The cells of a raw text column. Strings that were given alone stand for a model's only column.
    #[cfg(feature = "persist")]
    pub(crate) fn texts_named(&self, name: &str, is_only_column: bool) -> Option<&[Arc<str>]> {
        let given = self.coding()?;
        let is_lone = is_only_column && *given == *LONE_TEXT;
        let at = (given.text_columns()).position(|it| is_lone || it.name() == name)?;
        Some(self.texts().get(at)?)
    }

    pub(crate) fn set_encoder(&mut self, encoder: Arc<dyn Encoder>) -> Result<()> {
        if !self.has_text() {
            return Err(Error::unsupported(
                "the data has no column of raw text for an encoder to read",
                "name one with the option `text`, and add the encoder before the data is vectorised",
            ));
        }
        self.set_encoded_texts(EncodedTexts::new(encoder, None));
        Ok(())
    }

    /// The cells of all the text columns, whether they are raw or have been vectorised.
    pub(crate) fn all_texts(&self) -> impl Iterator<Item = &str> {
        let columns = self.source_texts().iter();
        columns.flat_map(|column| column.iter().map(|text| &**text))
    }

    /// The vectors that these rows have from the encoder of `wanted`, or else a new place for them. `None` if it has no encoder.
    pub(crate) fn encoded_for(&self, wanted: &Columns) -> Option<Arc<EncodedTexts>> {
        let (embedding, features) = wanted.embeddings().next()?;
        let own = self.encoded_texts();
        let own = own.filter(|own| own.serves(embedding));
        let new = || EncodedTexts::new(embedding.encoder.clone(), Some(features.len()));
        Some(own.map_or_else(new, Arc::clone))
    }

    /// These rows, which have the raw form of `wanted`, with each text as its terms.
    pub(crate) fn coded(&self, wanted: &Arc<Columns>) -> Result<FeatureMatrix> {
        let encoded = self.encoded_for(wanted);
        if let Some(encoded) = &encoded {
            let columns = wanted.text_columns().zip(self.texts());
            let read = columns.filter(|it| it.0.vocabulary().is_some_and(|it| it.dimensions() > 0));
            let mut texts = read.flat_map(|it| it.1.iter().map(|text| &**text));
            encoded.add(&encoded.new_among(&mut texts), &|_| Ok(()))?;
        }
        let code_rows = |job: usize| {
            let (mut builder, mut scanner) = (SparseBuilder::new(), Scanner::default());
            let mut cells = Vec::new();
            for row in job * ROWS_PER_JOB..self.nrows().min((job + 1) * ROWS_PER_JOB) {
                let (mut others, mut terms_before) = (self.row(row).peekable(), 0);
                let columns = wanted
                    .with_starts()
                    .filter_map(|(it, start)| Some((it.vocabulary()?, start)));
                for ((vocabulary, start), texts) in columns.zip(self.texts()) {
                    while let Some((at, value)) = others.next_if(|it| it.0 + terms_before < start) {
                        cells.push((at + terms_before, value));
                    }
                    vocabulary.code(
                        &texts[row],
                        encoded.as_deref(),
                        start,
                        &mut scanner,
                        &mut cells,
                    );
                    terms_before += vocabulary.width();
                }
                cells.extend(others.map(|(at, value)| (at + terms_before, value)));
                builder.push_row(cells.drain(..));
            }
            builder
        };
        let jobs = self.nrows().div_ceil(ROWS_PER_JOB);
        let mut all = code_rows(0);
        for first in (1..jobs).step_by(JOBS_AT_ONCE) {
            let parts = parallel::map(JOBS_AT_ONCE.min(jobs - first), |at| code_rows(first + at));
            parts.into_iter().for_each(|part| all.append(part));
        }
        (all.finish(wanted.width()).with_origins_of(self)).with_columns(wanted.clone())
    }
}

fn of_strings(texts: &[impl AsRef<str>]) -> FeatureMatrix {
    let texts: Arc<[Arc<str>]> = texts.iter().map(|it| it.as_ref().into()).collect();
    let empty = Features::dense(texts.len(), 0, Vec::new()).with_columns(LONE_TEXT.clone());
    empty
        .expect("raw text has no features")
        .with_texts(vec![texts])
}

macro_rules! impl_strings {
    ($([$($generics:tt)*] $list:ty),*) => {$(
        impl<$($generics)*> AsFeatures for $list {
            fn as_features(&self) -> Result<Features<'_>> {
                Ok(of_strings(self))
            }
        }

        impl<$($generics)*> Sealed for $list {}
    )*};
}

impl_strings!([S: AsRef<str>] [S], [S: AsRef<str>] Vec<S>, [S: AsRef<str>, const N: usize] [S; N]);

impl<S: AsRef<str>> From<&[S]> for FeatureMatrix {
    fn from(texts: &[S]) -> Self {
        of_strings(texts)
    }
}

impl<S: AsRef<str>> From<Vec<S>> for FeatureMatrix {
    fn from(texts: Vec<S>) -> Self {
        of_strings(&texts)
    }
}

impl<S: AsRef<str>, const N: usize> From<[S; N]> for FeatureMatrix {
    fn from(texts: [S; N]) -> Self {
        of_strings(&texts)
    }
}
