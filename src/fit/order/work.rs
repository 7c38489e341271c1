//! How long a search would take, so that one which cannot finish is refused before it starts.

use crate::data::TrainingSet;
use crate::error::Result;

/// A link on a little data takes as long as one on this many cells, for its bookkeeping.
const LEAST_CELLS: usize = 100_000;
/// A search is recommended only up to this many steps, which take about a quarter of an hour.
const QUICK_STEPS: f64 = 1e11;

/// The most links that CC-DP tries.
pub(super) fn dp_links(nlabels: usize) -> f64 {
    let nlabels = nlabels as f64;
    nlabels + nlabels * greedy_links(nlabels as usize - 1)
}

pub(super) fn greedy_links(nlabels: usize) -> f64 {
    nlabels as f64 * (nlabels as f64 + 1.0) / 2.0
}

fn steps_per_link(data: &TrainingSet<'_>) -> f64 {
    let values = data.records().each_stored();
    let labels = (0..data.nlabels()).map(|label| data.labels().positives(label).len());
    let cells = values.filter(|&value| value != 0.0).count() + labels.sum::<usize>();
    cells.max(LEAST_CELLS) as f64
}

/// Refuses a `search` among so many `links`, if that passes the data's limit.
pub(super) fn require_feasible(data: &TrainingSet<'_>, search: &str, links: f64) -> Result<()> {
    let per_link = steps_per_link(data);
    let job = format!("for {search} to try {links:.0} links");
    (data.limits()).require_work(links * per_link, &job, advice(data.nlabels(), per_link))
}

/// The orders that are quick to find on this data.
pub(super) fn quick_orders(data: &TrainingSet<'_>) -> &'static str {
    advice(data.nlabels(), steps_per_link(data))
}

fn advice(nlabels: usize, steps_per_link: f64) -> &'static str {
    if dp_links(nlabels) * steps_per_link <= QUICK_STEPS {
        "use `DpOrder` (cc-dp) or `GreedyOrder` (cc-greedy)"
    } else if greedy_links(nlabels) * steps_per_link <= QUICK_STEPS {
        "use `GreedyOrder` (cc-greedy) or a fixed order (cc)"
    } else {
        "use a fixed order (cc), random orders (ecc, auto-f1) or fewer labels"
    }
}
