use linfa_multilabel::metrics::Evaluation;
use linfa_multilabel::ndarray::{Array2, array, s};
use linfa_multilabel::synthetic::{CcnetData, ChainData};
use linfa_multilabel::validation::evaluate;
use linfa_multilabel::*;
use quick_xml::events::Event;

use crate::common::hide;

fn page(method: &str, data: &MultiLabelData) -> Result<String> {
    let model = presets::by_name(method, 0)?.fit(data)?;
    let page = plot::HtmlReport::new("<b>").note("<b>");
    Ok(page
        .method("<b>", &model, data, &evaluate(&model, data)?)?
        .to_string())
}

/// The number of plots, once the page has parsed as XML and shown only the expected elements.
fn plots_in(page: &str) -> usize {
    const KNOWN: &str = "html head meta title style body h1 h2 h3 p div span small table tr th td b details summary \
        svg rect text line polyline circle";
    let (mut reader, mut count) = (quick_xml::Reader::from_str(page), 0);
    loop {
        match reader.read_event().unwrap() {
            Event::Eof => break,
            Event::Start(tag) | Event::Empty(tag) => {
                let name = tag.name().as_ref().to_owned();
                assert!(KNOWN.split(' ').any(|known| known == name), "{name}");
                count += usize::from(name == "svg");
            }
            _ => {}
        }
    }
    assert!(!page.contains("NaN") && !page.contains(|it: char| it.is_control() && it != '\n'));
    count
}

#[test]
fn names_stay_text() -> Result<()> {
    let hostile = |at| format!("</text></svg><script>{at}&\"\u{1}");
    let data = CcnetData::new(200).generate()?;
    let data = data
        .with_feature_names((0..50).map(hostile))?
        .with_label_names((0..4).map(hostile))?;
    let page = page("short-list", &data)?;
    assert_eq!(plots_in(&page), 4 * 5);
    assert!(page.contains("&lt;script&gt;") && !page.contains("<b><"));
    Ok(())
}

#[test]
fn every_preset_gets_a_page_of_what_it_can_give() -> Result<()> {
    let data = ChainData::new(80, 4, 3).generate()?;
    for name in presets::names() {
        assert!(plots_in(&page(name, &data)?) >= 3 * 2, "{name}");
    }
    let mut y = hide(&data, 0.3, 0)?.partial_targets();
    y.column_mut(0).fill(None);
    y.slice_mut(s![.., 1]).fill(Some(true));
    let awkward = MultiLabelData::new(data.records().clone(), &y)?;
    assert_eq!(plots_in(&page("pcc", &awkward)?), 5);
    let wide = page("br", &ChainData::new(30, 300, 2).generate()?)?;
    assert!(wide.contains("the ratios of a short list") && plots_in(&wide) >= 4);
    assert_eq!(
        plots_in(&page("br", &ChainData::new(30, 3, 61).generate()?)?),
        0
    );
    Ok(())
}

#[test]
fn the_area_under_the_drawn_curve_is_the_auc() -> Result<()> {
    let data = CcnetData::new(3000).generate()?;
    let held_out = evaluate(&presets::br_logit().fit(&data)?, &data)?;
    let svg = plot::roc(&held_out, 2)?;
    let points = svg
        .rsplit("points=\"")
        .next()
        .unwrap()
        .split('"')
        .next()
        .unwrap();
    let numbers: Vec<f64> = points
        .trim()
        .split([' ', ','])
        .map(|it| it.parse().unwrap())
        .collect();
    let points = Array2::from_shape_vec((numbers.len() / 2, 2), numbers).unwrap();
    let points = (&points - &points.row(0)) / (&points.row(points.nrows() - 1) - &points.row(0));
    let strips = points.windows((2, 2)).into_iter();
    let area: f64 = strips
        .map(|it| (it[[1, 0]] - it[[0, 0]]) * it.column(1).sum() / 2.0)
        .sum();
    let auc = held_out.report(metrics::ZeroDivision::Zero).labels()[2]
        .auc
        .unwrap();
    assert!(
        (area - auc).abs() < 0.01 && points.nrows() < 520,
        "{area} for {auc}"
    );
    Ok(())
}

#[test]
fn a_plot_that_cannot_be_drawn_is_an_error() -> Result<()> {
    let y = array![[1, 0], [0, 0]];
    let scored = Evaluation::new(&y, &y)?.with_scores(&array![[1.0, 0.0], [0.0, 0.0]])?;
    assert!(plot::precision_recall(&scored, 0).is_ok());
    assert!(plot::roc(&scored, 1).is_err() && plot::roc(&scored, 2).is_err());
    assert!(plot::calibration(&scored, 0).is_err() && plot::decision_curve(&scored, 0).is_err());
    assert!(plot::penalty_path(&[], &CcnetData::new(10).generate()?).is_err());
    Ok(())
}
