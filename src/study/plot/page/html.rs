//! The page's elements. All text reaches it through [`element`], or through a plot.

use quick_xml::escape::escape;

use crate::study::analysis::plain_list;
use crate::study::plot::canvas::printable;
use crate::text_table::Table;

pub(super) fn element(tag: &str, text: impl AsRef<str>) -> String {
    format!("<{tag}>{}</{tag}>\n", escape(printable(text.as_ref())))
}

pub(super) fn paragraph(text: impl AsRef<str>) -> String {
    element("p", text)
}

pub(super) fn warning(text: impl AsRef<str>) -> String {
    format!("<div class=\"warning\">{}</div>\n", element("span", text))
}

/// `html` under a heading that opens it. Nothing if there is none.
pub(super) fn folded(heading: impl AsRef<str>, html: &str) -> String {
    match html.is_empty() {
        true => String::new(),
        false => format!("<details>{}{html}</details>\n", element("summary", heading)),
    }
}

pub(super) fn table(table: &Table) -> String {
    table_of("table", table)
}

/// A table whose cells are words, and not figures.
pub(super) fn word_table(table: &Table) -> String {
    table_of("table words", table)
}

fn table_of(class: &str, table: &Table) -> String {
    let mut rows = String::new();
    for (at, cells) in table.rows().iter().enumerate() {
        let tag = if at == 0 { "th" } else { "td" };
        let cells = String::from_iter(cells.iter().map(|it| element(tag, it)));
        rows += &format!("<tr>{cells}</tr>");
    }
    format!("<div class=\"{class}\"><table>{rows}</table></div>\n")
}

pub(super) fn plots(svgs: &[String]) -> String {
    format!("<div class=\"plots\">{}</div>\n", svgs.concat())
}

pub(super) fn listing(names: &[String]) -> String {
    const MOST_NAMED: usize = 40;
    plain_list(names, MOST_NAMED)
}

/// As in "1 label" and "2 labels".
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
