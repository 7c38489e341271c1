//! How much a fit may take.

use std::hint::black_box;

use crate::error::{Error, Result, require_within};

/// A size past which a fit is refused before it starts. Change one with
/// [`TrainingSet::with_limit`](crate::TrainingSet::with_limit), which has an example.
///
/// | Limit | Default |
/// |---|---|
/// | [`Work`](Self::Work) | 5·10¹² steps |
/// | [`ModelBytes`](Self::ModelBytes) | 16 GiB |
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FitLimit {
    /// The estimated steps of a search for a label order, a maximum-margin code or a short list. For an
    /// order, that is the candidate links times the non-zero cells, counted as at least 100,000. A short
    /// list is checked before each round, since their number is not known. The self-tuning presets count
    /// 10,000 steps for each row and label.
    Work,
    /// The estimated bytes that the links of a model need, or the tables of rows by labels in
    /// tuning and cross-validation. A fit is also refused if the system will not allocate them.
    ModelBytes,
}

/// The value of each [`FitLimit`], in the order of the variants.
#[derive(Clone, Copy)]
pub(crate) struct FitLimits(pub(super) [u64; 2]);

impl FitLimits {
    pub(super) const DEFAULT: Self = Self([5_000_000_000_000, 16 << 30]);

    /// `job` is what would take the `steps`.
    pub(crate) fn require_work(self, steps: f64, job: &str, instead: &str) -> Result<()> {
        let what = format!("the estimated number of steps {job}");
        self.require_within(FitLimit::Work, steps, what, instead)
    }

    pub(crate) fn require_memory(self, bytes: f64, model: &str, instead: &str) -> Result<()> {
        /// Less than this is not worth asking the system about.
        const SURELY_AVAILABLE: f64 = (256 << 20) as f64;
        let what = format!("the estimated number of bytes for {model}");
        self.require_within(FitLimit::ModelBytes, bytes, what, instead)?;
        let is_granted = || black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes as usize);
        if bytes < SURELY_AVAILABLE || is_granted().is_ok() {
            return Ok(());
        }
        let what = format!("the system will not allocate the {bytes:.0} bytes for {model}");
        Err(Error::unsupported(what, instead))
    }

    fn require_within(self, kind: FitLimit, found: f64, what: String, instead: &str) -> Result<()> {
        let instead =
            format!("{instead}, or raise `FitLimit::{kind:?}` with `TrainingSet::with_limit`");
        require_within(&what, found as u64, self.0[kind as usize], &instead)
    }
}
