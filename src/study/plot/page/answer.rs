//! The table that opens a report: features by labels, with the ratios whose q-value is small.

use std::collections::BTreeMap;

use super::html::{counted, element, listing, paragraph};
use crate::study::analysis::{
    FINDING, LabelOdds, OddsRatio, OddsRatios, RiskReport, Source, plain_name, significant,
};

/// One feature's findings, by label.
type Findings<'a> = BTreeMap<usize, &'a OddsRatio>;

/// `labels` are those of `odds`, as a page may show them.
pub(super) fn section(odds: &OddsRatios, labels: &[LabelOdds], risks: &RiskReport) -> String {
    let mut by_feature: BTreeMap<usize, Findings<'_>> = BTreeMap::new();
    for label in labels {
        let ratios = label.features.iter().chain(&label.unlisted);
        for ratio in ratios.filter(|it| it.q_value.is_some_and(|q| q <= FINDING)) {
            by_feature
                .entry(ratio.input.index)
                .or_default()
                .insert(label.label.index, ratio);
        }
    }
    let has_finding = |it: &&LabelOdds| {
        by_feature
            .values()
            .any(|row| row.contains_key(&it.label.index))
    };
    let (shown, others): (Vec<&LabelOdds>, Vec<&LabelOdds>) = labels.iter().partition(has_finding);
    let mut rows = Vec::from_iter(by_feature.values());
    let least_q = |row: &Findings<'_>| row.values().filter_map(|it| it.q_value).fold(1.0, f64::min);
    rows.sort_by(|a, b| least_q(a).total_cmp(&least_q(b)));

    let mut html = element("h3", "Which features predict which labels?");
    html.extend(odds.notes.iter().map(paragraph));
    if rows.is_empty() {
        html += &paragraph(format!(
            "No feature has a q-value of at most {FINDING} for any label. These rows are too few to show an effect, or there is none."
        ));
    } else {
        html += &paragraph(format!(
            "The {} with a q-value of at most {FINDING}, the surest first: odds ratios with 95% intervals{}.",
            counted(rows.iter().map(|row| row.len()).sum(), "pair"),
            if odds.source == Source::Unselected {
                ""
            } else {
                ", corrected for selection"
            },
        ));
        let head = String::from_iter(shown.iter().map(|it| heading(it, risks)));
        let body = String::from_iter(rows.iter().map(|findings| row(odds, findings, &shown)));
        html += &format!(
            "<div class=\"table answer\"><table><tr><th></th>{head}</tr>\n{body}</table></div>\n"
        );
    }

    let mut notes = Vec::new();
    if rows
        .iter()
        .flat_map(|row| row.values())
        .any(|it| it.has_zero_cell)
    {
        notes.push(LabelOdds::ZERO_CELL.to_owned());
    }
    if !rows.is_empty() {
        notes.push("About one in ten of these findings, at most, is expected to be false. Orange raises the odds, and blue lowers them. An empty cell is a lack of evidence, and not evidence of no effect. An interval allows for its feature's having been picked, so it may reach 1 although the q-value is small. A feature after “or” is a stand-in, which the data cannot tell from the listed one.".into());
    }
    if !rows.is_empty() && !others.is_empty() {
        let names = listing(others.iter().map(|it| plain_name(&it.label, "label")));
        notes.push(format!("No finding for {names}."));
    }
    let unexplained = odds
        .listed
        .iter()
        .filter(|it| !by_feature.contains_key(&it.index));
    let names = listing(unexplained.map(|it| match odds.stand_ins_of(it) {
        Some(stand_ins) => stand_ins.to_string(),
        None => plain_name(it, "feature"),
    }));
    if odds.source != Source::Unselected && !names.is_empty() {
        notes.push(format!(
            "Listed, but with no finding for any one label: {names}."
        ));
    }
    html + &element("small", notes.join(" "))
}

fn heading(odds: &LabelOdds, risks: &RiskReport) -> String {
    let auc = risks.labels[odds.label.index]
        .auc
        .map(|auc| element("small", format!("AUC {auc:.2}")));
    format!(
        "<th>{}{}{}</th>",
        element("span", plain_name(&odds.label, "label")),
        element("small", counted(odds.events, "event")),
        auc.unwrap_or_default()
    )
}

fn row(odds: &OddsRatios, findings: &Findings<'_>, labels: &[&LabelOdds]) -> String {
    let Some(first) = findings.values().next() else {
        return String::new();
    };
    let mut about = vec![match first.contrast.starts_with("per ") {
        true => format!("per {}", significant(first.usual_rise, 1)),
        false => first.contrast.clone(),
    }];
    about.extend((!odds.listed.contains(&first.input)).then(|| "not listed".into()));
    about.extend(
        odds.stand_ins_of(&first.input)
            .map(|it| format!("or {}", it.names())),
    );
    let name = element("span", plain_name(&first.input, "feature"));
    let mut html = format!("<tr><td>{name}{}</td>", element("small", about.join("; ")));
    for label in labels {
        let Some(ratio) = findings.get(&label.label.index) else {
            html += "<td></td>";
            continue;
        };
        let [value, interval] = ratio.figures(ratio.usual_rise);
        let class = if ratio.uncorrected_ratio > 1.0 {
            "raises"
        } else {
            "lowers"
        };
        html += &format!(
            "<td class=\"{class}\">{}{}</td>",
            element("b", value),
            element("small", interval)
        );
    }
    html + "</tr>\n"
}
