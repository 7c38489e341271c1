//! Choosing the terms and C by the Brier score of held-out rows, as far as the data's size allows.

use std::fmt;

use super::svms::SvmFeatures;
use crate::auto::holdout::{FOLDS, Holdout, known_cells};
use crate::data::{
    OTHER_ENCODER_SHARES, TrainingSet, USUAL_ENCODER_SHARE, VectorSpans, Vectoriser,
};
use crate::error::Result;
use crate::evaluation::folds::Folds;
use crate::fit::stage::{HeldOutCells, Names, StageFit};
use crate::model::MultiLabelModel;
use crate::observe::Stage;

/// Held-out rows that are enough to compare setups.
const ROWS_FOR_SETUPS: usize = 1500;
/// The second stage and the thresholds get no more held-out rows than these, or than have these cells.
const MOST_ROWS: usize = 20_000;
const MOST_CELLS: usize = 2_000_000;
const C_RATIO: f64 = 2.5;
const MOST_C_STEPS: usize = 4;
const FIRST_C: f64 = 0.5;
/// A fit's work is the bytes of text times the labels, and vectorising takes as long as this many more.
const VECTORISING_IN_LABELS: usize = 24;
/// Up to this work, C is tuned with character n-grams, and beyond it on the words alone.
const LITTLE_WORK: usize = 30_000_000;
/// Beyond this, the n-grams have one length, which on so much text gains as much in a third of the time.
const MUCH_WORK: usize = 100_000_000;
/// Beyond this there are none, since each byte would take about 50 in the fit.
const MOST_BYTES: usize = 16 << 20;
const ALL_LENGTHS: (usize, usize) = (2, 5);
const ONE_LENGTH: (usize, usize) = (4, 4);
/// With fewer rows, even the terms of a single row are kept, if `min_support` allows.
const ROWS_FOR_COMMON_TERMS: usize = 2000;
/// There are no more terms than give this many weights, within [`TERMS`].
const MOST_WEIGHTS: usize = 20_000_000;
const TERMS: (usize, usize) = (20_000, 200_000);

/// The terms and the C of one fit.
#[derive(Clone, Copy)]
pub(super) struct Setup {
    /// Whether a pipeline has vectorised the text, so that only C counts.
    is_given: bool,
    pairs: bool,
    characters: Option<(usize, usize)>,
    /// That of the encoder's and the user's vectors, if the data has any.
    share: Option<f64>,
    pub(super) c: f64,
}

/// The bytes of text, and a fit's work.
fn size(data: &TrainingSet<'_>) -> (usize, usize) {
    let mut bytes = 0;
    for column in data.records().texts() {
        bytes += column.iter().map(|text| text.len()).sum::<usize>();
    }
    let work = bytes.saturating_mul(data.nlabels() + VECTORISING_IN_LABELS);
    (bytes, work)
}

impl Setup {
    pub(super) fn first(data: &TrainingSet<'_>) -> Self {
        let has_vectors = data.encoder().is_some() || !VectorSpans::scaled_whole(data).is_empty();
        Self {
            is_given: !data.records().has_text(),
            pairs: false,
            characters: (size(data).1 <= LITTLE_WORK).then_some(ALL_LENGTHS),
            share: has_vectors.then_some(USUAL_ENCODER_SHARE),
            c: FIRST_C,
        }
    }

    fn other_shares(self) -> &'static [f64] {
        match (self.share, self.is_given) {
            (None, _) => &[],
            // The names' cosines would be fitted on no vectors, and then read from the given ones.
            (_, true) => &OTHER_ENCODER_SHARES[1..],
            (_, false) => &OTHER_ENCODER_SHARES,
        }
    }

    /// What to try after [`Self::first`], in turn.
    fn changes(data: &TrainingSet<'_>) -> Vec<fn(&mut Self)> {
        let add_pairs: fn(&mut Self) = |it| it.pairs = true;
        match size(data) {
            _ if !data.records().has_text() => Vec::new(),
            (_, ..=LITTLE_WORK) => vec![add_pairs, |it| it.characters = None],
            (_, ..=MUCH_WORK) => vec![add_pairs, |it| it.characters = Some(ALL_LENGTHS)],
            (..=MOST_BYTES, _) => vec![add_pairs, |it| it.characters = Some(ONE_LENGTH)],
            _ => vec![add_pairs],
        }
    }

    /// For `data` and for its folds.
    pub(super) fn vectoriser(self, data: &TrainingSet<'_>) -> Vectoriser {
        let words = Vectoriser::words()
            .word_grams(1 + usize::from(self.pairs))
            .encoder_share(self.share.unwrap_or(USUAL_ENCODER_SHARE))
            .usual_min_rows(1 + usize::from(data.nrows() >= ROWS_FOR_COMMON_TERMS))
            .max_terms((MOST_WEIGHTS / data.nlabels()).clamp(TERMS.0, TERMS.1));
        match self.characters {
            Some((shortest, longest)) => words.char_grams(shortest..=longest),
            None => words,
        }
    }
}

impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.is_given, self.pairs) {
            (true, _) => "the given terms",
            (_, false) => "words",
            (_, true) => "words, their pairs",
        })?;
        match self.characters.filter(|_| !self.is_given) {
            Some((shortest, longest)) if shortest < longest => {
                write!(f, ", character {shortest}- to {longest}-grams")?
            }
            Some((length, _)) => write!(f, ", character {length}-grams")?,
            None => {}
        }
        match self.share {
            Some(0.0) => f.write_str(", no vectors")?,
            Some(share) => write!(f, ", vectors at {:.0}%", 100.0 * share)?,
            None => {}
        }
        write!(f, ", C = {:.2}", self.c)
    }
}

struct Tried {
    setup: Setup,
    cells: HeldOutCells,
    /// For each row, the weighted squared errors of its probabilities, as its share of their mean.
    errors: Vec<f64>,
}

impl Tried {
    fn brier_score(&self) -> f64 {
        self.errors.iter().sum()
    }

    /// Whether it is better by more than the standard error of the difference. Other terms cost time, so chance should not choose them.
    fn clearly_beats(&self, other: &Self) -> bool {
        let gain = other.brier_score() - self.brier_score();
        let mean = gain / self.errors.len() as f64;
        let gains = other.errors.iter().zip(&self.errors).map(|(a, b)| a - b);
        gain > gains.map(|it| (it - mean).powi(2)).sum::<f64>().sqrt()
    }
}

/// Tunes C, tries each change of the terms at that C, and fits the other folds by the best setup.
/// Gives that setup, the held-out rows, and their cells. `data` has a group for each fold.
pub(super) fn search(
    data: &TrainingSet<'_>,
    names: &Names,
    seed: u64,
    choices: &mut Vec<String>,
) -> Result<(Setup, Vec<usize>, HeldOutCells)> {
    let holdout = holdout(data, seed)?;
    // Every setup is tried in the first `rounds` folds.
    let (nfolds, rounds) = (holdout.splits.len(), folds_for(data, ROWS_FOR_SETUPS));
    let held_out = holdout.held_out(0..rounds)?;
    let vectorise = |setup: Setup| {
        let mut folds = Vec::new();
        for fold in 0..rounds {
            folds.push(Fold::new(&holdout, fold, &setup.vectoriser(data), names)?);
        }
        Result::<_>::Ok(folds)
    };
    let (changes, observer) = (Setup::changes(data), data.observer());
    let first = Setup::first(data);
    let shares = first.other_shares();
    observer.begin(
        Stage::Tuning,
        1 + shares.len() + changes.len() + nfolds - rounds,
    )?;
    let mut all = vec![tune_c(&vectorise(first)?, &held_out, first)?];
    observer.advance(1)?;
    for &share in shares {
        let with_share = |setup| Setup {
            share: Some(share),
            ..setup
        };
        let setup = with_share(all[0].setup);
        // The terms alone get their own C, so that a useless encoder changes nothing.
        let tried = match share {
            0.0 => tune_c(&vectorise(setup)?, &held_out, with_share(first))?,
            _ => try_setup(&vectorise(setup)?, &held_out, setup)?,
        };
        match tried.brier_score() < all[0].brier_score() {
            true => all.insert(0, tried),
            false => all.push(tried),
        }
        observer.advance(1)?;
    }
    for change in changes {
        let mut setup = all[0].setup;
        change(&mut setup);
        let tried = try_setup(&vectorise(setup)?, &held_out, setup)?;
        match tried.clearly_beats(&all[0]) {
            true => all.insert(0, tried),
            false => all.push(tried),
        }
        observer.advance(1)?;
    }
    let describe = |it: &Tried| format!("{:.5} by {}", it.brier_score(), it.setup);
    let scores = Vec::from_iter(all.iter().map(describe)).join("; ");
    let (best, nrows) = (all.swap_remove(0), held_out.nrows());
    drop(all);
    let setup = best.setup;
    choices.push(format!(
        "Calibrated SVMs ({setup}). On {nrows} held-out rows, the Brier score was {scores}."
    ));
    let mut cells = best.cells;
    for fold in rounds..nfolds {
        Fold::new(&holdout, fold, &setup.vectoriser(data), names)?.score(setup.c, &mut cells)?;
        observer.advance(1)?;
    }
    Ok((setup, holdout.rows(0..nfolds), cells))
}

fn folds_for(data: &TrainingSet<'_>, rows: usize) -> usize {
    (FOLDS * rows).div_ceil(data.nrows()).min(FOLDS)
}

fn holdout<'a>(data: &TrainingSet<'a>, seed: u64) -> Result<Holdout<'a>> {
    let most = (MOST_CELLS / data.nlabels()).clamp(ROWS_FOR_SETUPS, MOST_ROWS);
    Holdout::new(
        data,
        Folds::stratified(FOLDS),
        folds_for(data, most),
        [usize::MAX, most],
        seed,
    )
}

/// The cells that [`search`] would give, if it chose these terms and this C.
pub(super) fn held_out_cells(
    data: &TrainingSet<'_>,
    names: &Names,
    (vectoriser, c): (&Vectoriser, f64),
    seed: u64,
) -> Result<HeldOutCells> {
    let (holdout, mut cells) = (holdout(data, seed)?, HeldOutCells::of(data));
    data.observer()
        .begin(Stage::Validating, holdout.splits.len())?;
    for fold in 0..holdout.splits.len() {
        Fold::new(&holdout, fold, vectoriser, names)?.score(c, &mut cells)?;
        data.observer().advance(1)?;
    }
    Ok(cells)
}

/// A fold's training rows and its held-out rows, in the vocabulary of the former.
struct Fold<'a> {
    training: TrainingSet<'a>,
    features: SvmFeatures<'a>,
    held_out: TrainingSet<'a>,
    all: &'a TrainingSet<'a>,
    names: &'a Names,
}

impl<'a> Fold<'a> {
    fn new(
        holdout: &'a Holdout<'a>,
        fold: usize,
        vectoriser: &Vectoriser,
        names: &'a Names,
    ) -> Result<Self> {
        let (training, held_out) = (holdout.training(fold)?, holdout.held_out(fold..fold + 1)?);
        let training = training.with_fixed_sources();
        let features = SvmFeatures::learn(&training, vectoriser, names)?;
        let x = features.of(held_out.records())?;
        Ok(Self {
            held_out: held_out.with_fixed_sources().with_records(x)?,
            training,
            features,
            all: &holdout.data,
            names,
        })
    }

    /// Fits the SVMs, and adds the held-out rows to `cells`.
    fn score(&self, c: f64, cells: &mut HeldOutCells) -> Result<()> {
        let svms = self.features.fit(c)?;
        cells.add_fold(&self.training, &self.held_out, self.names, &|x| {
            svms.decision_function(x)
        })
    }
}

/// Follows C downwards while that helps, or else upwards, where fits take longer.
fn tune_c(folds: &[Fold<'_>], held_out: &TrainingSet<'_>, first: Setup) -> Result<Tried> {
    let mut best = try_setup(folds, held_out, first)?;
    for ratio in [1.0 / C_RATIO, C_RATIO] {
        for _ in 0..MOST_C_STEPS {
            let c = best.setup.c * ratio;
            match try_setup(folds, held_out, Setup { c, ..first })? {
                next if next.brier_score() < best.brier_score() => best = next,
                _ => break,
            }
        }
        if best.setup.c != first.c {
            break;
        }
    }
    Ok(best)
}

fn try_setup(folds: &[Fold<'_>], held_out: &TrainingSet<'_>, setup: Setup) -> Result<Tried> {
    let mut cells = HeldOutCells::of(folds[0].all);
    for fold in folds {
        fold.score(setup.c, &mut cells)?;
    }
    let probabilities = StageFit::of(&cells)?.probabilities(&cells);
    let (mut errors, mut total) = (vec![0.0; held_out.nrows()], 0.0);
    for label in 0..held_out.nlabels() {
        for (row, truth, weight) in known_cells(held_out, label) {
            let error = probabilities[[row, label]] - f64::from(truth);
            errors[row] += weight * error * error;
            total += weight;
        }
    }
    errors.iter_mut().for_each(|error| *error /= total);
    Ok(Tried {
        setup,
        cells,
        errors,
    })
}
