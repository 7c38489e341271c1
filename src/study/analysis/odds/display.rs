//! Odds ratios as tables of text.

use std::fmt::{self, Display};

use super::ratios::{LabelOdds, OddsRatio, OddsRatios};
use crate::evaluation::metrics::Table;
use crate::study::analysis::report::plain_name;

impl LabelOdds {
    pub(crate) const ZERO_CELL: &str = "† All or none of the rows on one side of this comparison have the label, so the data does not fix the ratio's size.";

    /// Every ratio, under a name that tells its kind.
    pub(crate) fn ratios(&self) -> impl Iterator<Item = (String, &OddsRatio)> {
        let kinds = [
            (&self.features, "feature", ""),
            (&self.unlisted, "feature", " (unlisted)"),
            (&self.parents, "label", " (label)"),
        ];
        kinds.into_iter().flat_map(|(ratios, kind, mark)| {
            ratios
                .iter()
                .map(move |it| (plain_name(&it.input, kind) + mark, it))
        })
    }

    pub(crate) fn table(&self) -> Table {
        let mut table = Table::default();
        let titles = [
            "contrast",
            "odds ratio",
            "95% interval",
            "q-value",
            "rows",
            "events",
            "missing",
        ];
        table.push("input", titles);
        for (name, it) in self.ratios() {
            let [ratio, interval] = it.figures(it.per);
            let counts = [it.rows, it.events, it.missing].map(|count| count.to_string());
            let cells = [it.contrast.clone(), ratio, interval, it.q_figure()];
            table.push(name, cells.into_iter().chain(counts));
        }
        table
    }
}

impl OddsRatio {
    /// The ratio for a `rise` in the input, with the mark of a zero cell, and its interval. They have two decimals, or as
    /// many as a narrow interval needs.
    pub(crate) fn figures(&self, rise: f64) -> [String; 2] {
        let values =
            [self.ratio, self.interval.0, self.interval.1].map(|it| it.powf(rise / self.per));
        let decimals = (2.0 - (values[2] - values[1]).log10()).clamp(2.0, 6.0) as usize;
        let [ratio, low, high] = values.map(|value| match value {
            0.1..10.0 => format!("{value:.decimals$}"),
            _ => significant(value, 2),
        });
        [
            ratio + if self.has_zero_cell { "†" } else { "" },
            format!("{low} to {high}"),
        ]
    }

    pub(crate) fn q_figure(&self) -> String {
        match self.q_value {
            None => "-".into(),
            Some(..0.001) => "<0.001".into(),
            Some(q_value) => format!("{q_value:.3}"),
        }
    }
}

/// Rounded to so many significant digits.
pub(crate) fn significant(value: f64, digits: usize) -> String {
    if value == 0.0 {
        return "0".into();
    }
    if !(1e-4..1e6).contains(&value.abs()) {
        return format!("{value:.*e}", digits - 1);
    }
    let decimals = digits as f64 - 1.0 - value.abs().log10().floor();
    format!("{value:.*}", decimals as usize)
}

impl Display for LabelOdds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = plain_name(&self.label, "label");
        write!(f, "{name}: {} events in {} rows", self.events, self.rows)?;
        if self.ratios().next().is_some() {
            write!(f, "\n{}", self.table())?;
        }
        if self.ratios().any(|(_, ratio)| ratio.has_zero_cell) {
            write!(f, "\n{}", Self::ZERO_CELL)?;
        }
        (self.notes.iter()).try_for_each(|note| write!(f, "\n{note}"))
    }
}

impl Display for OddsRatios {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut blocks = Vec::from_iter(self.labels.iter().map(LabelOdds::to_string));
        let mut lines = self.notes.clone();
        for it in &self.stand_ins {
            let feature = plain_name(&it.feature, "feature");
            lines.push(format!(
                "The data cannot tell {feature} from {}.",
                it.names()
            ));
        }
        lines.extend(
            self.warnings
                .iter()
                .map(|warning| format!("warning: {warning}")),
        );
        blocks.extend((!lines.is_empty()).then(|| lines.join("\n")));
        f.write_str(&blocks.join("\n\n"))
    }
}
