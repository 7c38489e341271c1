//! The margins of independent links, straight from a text.
//!
//! Coding a text as a row of features sorts its terms, and the packed links then read four cache lines for each
//! of them and every 32 labels. This reads two, as the terms come. So its sums differ from theirs in the last bits.

use std::hint::black_box;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use ndarray::Array2;

use crate::data::{Features, LONE_TEXT, Scanner, Schema, Vocabulary, sublinear};
use crate::model::Link;
use crate::numeric::{LANES, Lanes, Simd, prefetch, vectorised};
use crate::parallel;

/// The labels that one pass over a text's terms scores.
const LABELS_PER_PASS: usize = 30;
/// 64 MiB.
const MOST_RECORDS: usize = 1 << 19;
const ROWS_PER_JOB: usize = 128;

/// One term's weight in the links of one pass.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(128))]
struct Record {
    weights: [f32; LABELS_PER_PASS],
    idf: f64,
}

pub(crate) struct TermTable {
    vocabulary: Arc<Vocabulary>,
    intercepts: Vec<f64>,
    /// By pass, and then by term.
    records: Vec<Record>,
}

impl_debug!(TermTable { records.len() });

impl TermTable {
    /// `None` unless the only column is plain TF-IDF, and the links are linear, have no parents and weigh in `f32`, as `auto`'s do.
    pub(crate) fn new(schema: &Schema, links: &[Link]) -> Option<Self> {
        let [column] = schema.columns()? else {
            return None;
        };
        let vocabulary = column.vocabulary().filter(|it| it.is_plain())?.clone();
        let (idf, nterms) = (vocabulary.idf.as_ref()?, vocabulary.terms.len());
        let passes = schema.nlabels().div_ceil(LABELS_PER_PASS);
        let has_fences = (schema.profile.as_ref()).is_some_and(|it| !it.fences.is_empty());
        if has_fences
            || links.iter().any(|link| !link.parents().is_empty())
            || !(1..=MOST_RECORDS / passes).contains(&nterms)
        {
            return None;
        }
        let blank = |&idf| Record {
            idf,
            ..Record::zeroed()
        };
        let (mut records, mut intercepts) = (
            Vec::from_iter(idf.iter().map(blank)).repeat(passes),
            vec![0.0; links.len()],
        );
        for link in links {
            let (label, link) = (link.label(), link.model().as_linear()?);
            intercepts[label] = link.intercept();
            let records = &mut records[label / LABELS_PER_PASS * nterms..];
            for (term, weight) in link.stored_weights() {
                let single = Some(weight as f32).filter(|&it| f64::from(it) == weight)?;
                records[term].weights[label % LABELS_PER_PASS] = single;
            }
        }
        Some(Self {
            vocabulary,
            intercepts,
            records,
        })
    }

    /// Whether `x` is just the raw text that a model of this `schema` reads.
    pub(crate) fn is_input(x: &Features<'_>, schema: &Schema) -> bool {
        let is_raw = |given| schema.columns.iter().any(|it| it.raw() == given);
        x.has_text() && x.coding().is_some_and(|it| is_raw(it) || *it == *LONE_TEXT)
    }

    pub(crate) fn margins(&self, texts: &[Arc<str>]) -> Array2<f64> {
        let nlabels = self.intercepts.len();
        let mut margins = self.intercepts.repeat(texts.len());
        let add_rows = |job: usize, margins: &mut [f64]| {
            let mut scanner = Scanner::default();
            for (text, margins) in
                (texts[job * ROWS_PER_JOB..].iter()).zip(margins.chunks_mut(nlabels))
            {
                self.add_text(text, &mut scanner, margins);
            }
            Ok(())
        };
        let added = match texts.len() <= ROWS_PER_JOB {
            true => add_rows(0, &mut margins),
            false => parallel::try_for_each_chunk(&mut margins, ROWS_PER_JOB * nlabels, &add_rows),
        };
        added.expect("no job gives an error");
        Array2::from_shape_vec((texts.len(), nlabels), margins)
            .expect("one margin per text and label")
    }

    fn add_text(&self, text: &str, scanner: &mut Scanner, margins: &mut [f64]) {
        let nterms = self.vocabulary.terms.len();
        let (mut found, nwords) = self.vocabulary.find(text, scanner);
        (found.iter()).for_each(|&term| prefetch(&self.records[term as usize..][..1]));
        let (mut seen, mut repeats) = (vec![0; nterms.div_ceil(64)], vec![0; found.len()]);
        let (words, characters) = found.split_at_mut(nwords);
        for terms in [words, characters] {
            let (terms, repeats) = set_repeats_apart(terms, &mut repeats, &mut seen);
            for (records, margins) in
                (self.records.chunks(nterms)).zip(margins.chunks_mut(LABELS_PER_PASS))
            {
                vectorised!(|simd| add_terms(simd, records, (terms, repeats), margins));
            }
        }
    }
}

/// Gives the first occurrence of each term, and the further occurrences in ascending order.
fn set_repeats_apart<'a>(
    terms: &'a mut [u32],
    repeats: &'a mut [u32],
    seen: &mut [u64],
) -> (&'a [u32], &'a [u32]) {
    let mut nrepeats = 0;
    for at in 0..terms.len() {
        let (term, word) = (terms[at], &mut seen[terms[at] as usize / 64]);
        // It is written to both lists, since a branch on its being new could not be predicted.
        (terms[at - nrepeats], repeats[nrepeats]) = (term, term);
        nrepeats += (*word >> (term % 64) & 1) as usize;
        *word |= 1 << (term % 64);
    }
    repeats[..nrepeats].sort_unstable();
    (&terms[..terms.len() - nrepeats], &repeats[..nrepeats])
}

/// Adds the weights of the terms, as the parts of a TF-IDF vector of length 1.
#[inline(always)]
fn add_terms(
    _: Simd<'_>,
    records: &[Record],
    (terms, repeats): (&[u32], &[u32]),
    margins: &mut [f64],
) {
    let (mut sums, mut squares) = ([Lanes::ZERO; 4], 0.0);
    for &term in terms {
        let record = &records[term as usize];
        record.add_to(&mut sums, record.idf);
        squares += record.idf * record.idf;
    }
    for run in repeats.chunk_by(u32::eq) {
        let (record, factor) = (&records[run[0] as usize], sublinear(run.len() + 1));
        record.add_to(&mut sums, record.idf * (factor - 1.0));
        squares += record.idf * record.idf * (factor * factor - 1.0);
    }
    let (sums, length) = (black_box(sums), squares.sqrt());
    let scale = if length > 0.0 { length.recip() } else { 0.0 };
    for (at, margin) in margins.iter_mut().enumerate() {
        *margin += scale * sums[at / LANES][at % LANES];
    }
}

impl Record {
    #[inline(always)]
    fn add_to(&self, sums: &mut [Lanes; 4], scale: f64) {
        // The last two sums get the bits of the IDF, and are never read. If the compiler sees that, it narrows the loop.
        let cells: &[[f32; LANES]; 4] = bytemuck::cast_ref(black_box(self));
        for (sum, cells) in sums.iter_mut().zip(cells) {
            *sum += Lanes(cells.map(f64::from)) * scale;
        }
    }
}
