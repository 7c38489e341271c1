//! The table that opens a report: features by labels, with the ratios whose q-value is small.

use super::html::{counted, element, listing, paragraph};
use crate::numeric::sort_by_value;
use crate::study::analysis::{
    FINDING, LabelOdds, OddsRatio, OddsRatios, RiskReport, Source, plain_name,
};

/// A ratio whose q-value is small, and its label's index.
type Finding<'a> = (&'a OddsRatio, usize);

const LEGEND: &str = "About one in ten of these findings, at most, is expected to be false. Orange raises the odds, and blue lowers them. An empty cell is a lack of evidence, and not evidence of no effect. An interval allows for its feature's having been picked, so it may reach 1 although the q-value is small. A feature after “or” is a stand-in, which the data cannot tell from the listed one.";

/// `labels` are those of `odds`, as a page may show them.
pub(super) fn answer_table(odds: &OddsRatios, labels: &[LabelOdds], risks: &RiskReport) -> String {
    let (mut findings, mut shown, mut others) = (Vec::new(), Vec::new(), Vec::new());
    for label in labels {
        let before = findings.len();
        for ratio in label.features.iter().chain(&label.unlisted) {
            if ratio.q_value.is_some_and(|q| q <= FINDING) {
                findings.push((ratio, label.label.index));
            }
        }
        match findings.len() > before {
            true => shown.push(label),
            false => others.push(plain_name(&label.label, "label")),
        }
    }
    sort_by_value(&mut findings, |it| it.0.input.index as f64);
    let mut rows = Vec::from_iter(findings.chunk_by(|a, b| a.0.input == b.0.input));
    let least_q =
        |row: &&[Finding<'_>]| row.iter().filter_map(|it| it.0.q_value).fold(1.0, f64::min);
    sort_by_value(&mut rows, least_q);

    let is_selected = odds.source != Source::Unselected;
    let mut html = element("h3", "Which features predict which labels?");
    html.extend(odds.notes.iter().map(paragraph));
    let mut notes = Vec::new();
    if rows.is_empty() {
        html += &paragraph(format!(
            "No feature has a q-value of at most {FINDING} for any label. These rows are too few to show an effect, or there is none."
        ));
    } else {
        let pairs = counted(findings.len(), "pair");
        let corrected = is_selected.then_some(", corrected for selection");
        html += &paragraph(format!(
            "The {pairs} with a q-value of at most {FINDING}, the surest first: odds ratios with 95% intervals{}.",
            corrected.unwrap_or_default()
        ));
        let head = String::from_iter(shown.iter().map(|it| heading(it, risks)));
        let body = String::from_iter(rows.iter().map(|findings| row(odds, findings, &shown)));
        html += &format!(
            "<div class=\"table answer\"><table><tr><th></th>{head}</tr>\n{body}</table></div>\n"
        );
        if findings.iter().any(|it| it.0.has_zero_cell) {
            notes.push(LabelOdds::ZERO_CELL.to_owned());
        }
        notes.push(LEGEND.into());
        if !others.is_empty() {
            notes.push(format!("No finding for {}.", listing(&others)));
        }
    }
    let mut unexplained = Vec::new();
    for feature in &odds.listed {
        if is_selected && findings.iter().all(|it| it.0.input.index != feature.index) {
            let stand_ins = odds.stand_ins_of(feature).map(ToString::to_string);
            unexplained.push(stand_ins.unwrap_or_else(|| plain_name(feature, "feature")));
        }
    }
    if !unexplained.is_empty() {
        let names = listing(&unexplained);
        notes.push(format!(
            "Listed, but with no finding for any one label: {names}."
        ));
    }
    html + &element("small", notes.join(" "))
}

fn heading(odds: &LabelOdds, risks: &RiskReport) -> String {
    let mut html = element("span", plain_name(&odds.label, "label"));
    html += &element("small", counted(odds.events, "event"));
    if let Some(auc) = risks.labels[odds.label.index].auc {
        html += &element("small", format!("AUC {auc:.2}"));
    }
    format!("<th>{html}</th>")
}

/// `findings` are those of one feature, which has at least one.
fn row(odds: &OddsRatios, findings: &[Finding<'_>], labels: &[&LabelOdds]) -> String {
    let first = findings[0].0;
    let mut about = first.usual_contrast().unwrap_or(first.contrast.clone());
    if !odds.listed.contains(&first.input) {
        about += "; not listed";
    }
    if let Some(stand_ins) = odds.stand_ins_of(&first.input) {
        about += &format!("; or {}", stand_ins.names());
    }
    let name = element("span", plain_name(&first.input, "feature"));
    let mut html = format!("<tr><td>{name}{}</td>", element("small", about));
    for label in labels {
        let Some((ratio, _)) = findings.iter().find(|it| it.1 == label.label.index) else {
            html += "<td></td>";
            continue;
        };
        let [value, interval] = ratio.figures(ratio.usual_rise);
        let figures = element("b", value) + &element("small", interval);
        html += &match ratio.uncorrected_ratio > 1.0 {
            true => format!("<td class=\"raises\">{figures}</td>"),
            false => format!("<td class=\"lowers\">{figures}</td>"),
        };
    }
    html + "</tr>\n"
}
