//! Writing odds ratios as CSV.

use std::path::Path;

use super::csv::{RecordWriter, guarded};
use super::fault::Fault;
use super::output::Number;
use crate::atomic::write_file;
use crate::error::Result;
use crate::study::analysis::{OddsRatios, plain_name};

const HEADER: &str =
    "label,input,odds_ratio,low,high,q_value,contrast,kind,rows,events,missing,zero_cell,stand_ins";

/// Writes a CSV file with a row for each ratio, in one step. Numbers have six significant digits, and text is guarded
/// as [`write_to`](super::write_to) guards it.
///
/// | Columns | Content |
/// |---|---|
/// | `label`, `input` | Their names |
/// | `odds_ratio`, `low`, `high` | The ratio and its 95% interval, corrected for selection |
/// | `q_value` | Empty if there is none |
/// | `contrast` | What the ratio compares |
/// | `kind` | `listed`, `unlisted` or `label`, as in [`LabelOdds`](crate::analysis::LabelOdds) |
/// | `rows`, `events`, `missing`, `zero_cell` | As in [`OddsRatio`](crate::analysis::OddsRatio) |
/// | `stand_ins` | The feature's [stand-ins](crate::analysis::stand_ins), with `; ` between them |
///
/// As a report does, it leaves out an input that fewer than [`min_support`](crate::TrainingSet::with_min_support) rows
/// have, since its counts would tell their labels.
///
/// ```
/// use linfa_multilabel::{analysis::OddsRatios, synthetic::CcnetData, *};
///
/// let (data, folder) = (CcnetData::new(300).generate()?, tempfile::tempdir()?);
/// let odds = OddsRatios::new(&presets::short_list().fit(&data)?, &data)?;
/// io::write_odds(folder.path().join("odds.csv"), &odds)?;
/// assert!(std::fs::read_to_string(folder.path().join("odds.csv"))?.contains("\ny1,x1,"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// [`Error::Io`](crate::Error::Io) if the file cannot be written.
pub fn write_odds(path: impl AsRef<Path>, odds: &OddsRatios) -> Result<()> {
    let number = |value: f64| Number(format!("{value:.5e}").parse().unwrap_or(value)).to_string();
    let mut bytes = Vec::new();
    let mut writer = RecordWriter::new(&mut bytes, b',', csv::QuoteStyle::Necessary);
    let header = Vec::from_iter(HEADER.split(',').map(Into::into));
    writer.put(&header).map_err(Fault::from)?;
    for label in odds.labels.iter().map(|it| it.without_rare_inputs()) {
        for (ratios, kind, unnamed) in [
            (&label.features, "listed", "feature"),
            (&label.unlisted, "unlisted", "feature"),
            (&label.parents, "label", "label"),
        ] {
            for it in ratios {
                let stand_ins = odds.stand_ins_of(&it.input).filter(|_| kind == "listed");
                let stand_ins = stand_ins.iter().flat_map(|it| &it.others);
                let stand_ins = Vec::from_iter(stand_ins.map(|it| plain_name(&it.0, "feature")));
                let cells = [
                    guarded(&plain_name(&label.label, "label")),
                    guarded(&plain_name(&it.input, unnamed)),
                    number(it.ratio),
                    number(it.interval.0),
                    number(it.interval.1),
                    it.q_value.map(number).unwrap_or_default(),
                    guarded(&it.contrast),
                    kind.into(),
                    it.rows.to_string(),
                    it.events.to_string(),
                    it.missing.to_string(),
                    u8::from(it.has_zero_cell).to_string(),
                    guarded(&stand_ins.join("; ")),
                ];
                writer.put(&cells.map(Into::into)).map_err(Fault::from)?;
            }
        }
    }
    writer.0.flush().map_err(Fault::from)?;
    drop(writer);
    write_file(path.as_ref(), &bytes)
}
