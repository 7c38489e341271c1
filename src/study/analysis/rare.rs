//! Selected features that rest on a handful of rows.

use crate::data::{AsTrainingSet, nonzero_cells};
use crate::error::Result;
use crate::model::MultiLabelModel;
use crate::warning::Warning;

/// A [`Warning::RareFeature`] for each feature that `model` selects, but whose commonest value is in
/// all but fewer than ten of the rows, or of the groups. Missing values do not count.
///
/// `data` is what the model was trained on.
///
/// # Errors
/// If it lacks the model's features.
pub fn rare_features(
    model: &dyn MultiLabelModel,
    data: &dyn AsTrainingSet,
) -> Result<Vec<Warning>> {
    const HANDFUL: usize = 10;
    let data = data.as_training_set()?;
    let (x, selected) = (
        model.schema().conform(data.records())?,
        model.selected_features(),
    );
    let (groups, counted) = (data.groups_or_rows(), Vec::from_iter(data.counted_rows()));
    let warning = |(&feature, cells): (&usize, Vec<(usize, f64)>)| {
        let rows = groups.count_among(unusual_rows(cells, &counted));
        let feature = model.schema().feature(feature);
        (1..HANDFUL)
            .contains(&rows)
            .then_some(Warning::RareFeature { feature, rows })
    };
    let columns = nonzero_cells(&x, &selected, &data);
    Ok(selected.iter().zip(columns).filter_map(warning).collect())
}

/// Those of the `counted` rows that have a value, and not the commonest. `cells` are the non-zero ones.
fn unusual_rows(mut cells: Vec<(usize, f64)>, counted: &[usize]) -> Vec<usize> {
    let stored: Vec<usize> = cells.iter().map(|cell| cell.0).collect();
    cells.retain(|cell| !cell.1.is_nan());
    cells.sort_by(|a, b| a.1.total_cmp(&b.1));
    let commonest = cells
        .chunk_by(|a, b| a.1 == b.1)
        .max_by_key(|run| run.len());
    let Some(run) = commonest.filter(|run| run.len() > counted.len() - stored.len()) else {
        return cells.iter().map(|cell| cell.0).collect();
    };
    let zeros = (counted.iter().copied()).filter(|row| stored.binary_search(row).is_err());
    let others = cells.iter().filter(|cell| cell.1 != run[0].1);
    others.map(|cell| cell.0).chain(zeros).collect()
}
