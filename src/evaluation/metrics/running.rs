//! A metric summed over blocks of rows.

use super::metric::Kind;
use super::sets::Average;
use super::{Evaluation, Mean, Metric, Tally};
use crate::error::Result;

impl Metric {
    /// Whether a [`Running`] may have more than one block.
    pub(crate) fn adds_up_by_rows(&self) -> bool {
        matches!(self.kind, Kind::Sets(..) | Kind::Ranking(_) | Kind::LogLoss)
    }
}

pub(crate) struct Running<'a> {
    metric: &'a Metric,
    mean: Mean,
    /// For a metric whose ratios span the blocks.
    tally: Option<Tally>,
}

impl<'a> Running<'a> {
    pub(crate) fn new(metric: &'a Metric) -> Self {
        Self {
            metric,
            mean: Mean::default(),
            tally: None,
        }
    }

    pub(crate) fn add(&mut self, block: &Evaluation) -> Result<()> {
        match (&self.metric.kind, &mut self.tally) {
            (_, Some(tally)) => tally.add_rows(block),
            (Kind::Sets(_, Average::Macro | Average::Micro), None) => {
                self.tally = self.metric.tally(block);
            }
            _ => self.mean.merge(self.metric.measure(block)?),
        }
        Ok(())
    }

    pub(crate) fn value(&self) -> Result<f64> {
        let mean = self.tally.as_ref().map_or(self.mean, Tally::mean);
        mean.value().ok_or_else(|| self.metric.undefined())
    }
}
