//! Writing multi-label LIBSVM.

use std::io::{self, Write};

use super::comments::{BASE_COMMENTS, LABELS_COMMENT};
use super::numbering::{label_numbers, recorded_base};
use crate::data::MultiLabelData;
use crate::error::{Error, Result};
use crate::io::output::{Number, require_no_text, require_no_weights};

pub(in crate::io) fn writable(data: &MultiLabelData) -> Result<&MultiLabelData> {
    require_no_text(data, "LIBSVM")?;
    require_no_weights(data, "LIBSVM")?;
    data.known_labels()?;
    if data.groups().is_some() {
        return Err(Error::unsupported(
            "LIBSVM cannot hold groups",
            "write ARFF or CSV",
        ));
    }
    if data.nfeatures() == 0 {
        return Err(Error::Empty { what: "features" });
    }
    Ok(data)
}

pub(in crate::io) fn write(out: &mut impl Write, data: &MultiLabelData) -> io::Result<()> {
    let schema = data.schema();
    let (base, numbers) = (recorded_base(&schema).unwrap_or(1), label_numbers(&schema));
    let nlabels = numbers.iter().max().map_or(0, |highest| highest + 1);
    writeln!(
        out,
        "# {}\n# {LABELS_COMMENT} {nlabels}",
        BASE_COMMENTS[base]
    )?;
    let last = data.nfeatures() - 1;
    for (row, labels) in data.labels.label_sets().into_iter().enumerate() {
        for (at, label) in labels.into_iter().enumerate() {
            let number = numbers[label];
            write!(out, "{}{number}", if at == 0 { "" } else { "," })?;
        }
        let mut written = None;
        // Other readers take a file with no index 0 to count from 1, whatever its comments say.
        let first = data.features.row(row).next();
        if base == 0 && row == 0 && first.is_none_or(|(feature, _)| feature > 0) {
            write!(out, " 0:0")?;
            written = Some(0);
        }
        for (feature, value) in data.features.row(row) {
            write!(out, " {}:{}", feature + base, Number(value))?;
            written = Some(feature);
        }
        // An explicit zero gives other readers the width, and keeps them from skipping a row.
        if written.is_none() || (row == 0 && written != Some(last)) {
            write!(out, " {}:0", last + base)?;
        }
        writeln!(out)?;
    }
    Ok(())
}
