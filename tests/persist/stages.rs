//! The record of a second stage.

use linfa_multilabel::metrics::Metric;
use linfa_multilabel::*;

use crate::by_hand::file;
use crate::decoded::{File, Wrapper};
use crate::{assert_says, bytes_of, public, refusal};

const WEIGHTS: [f64; 24] = [
    1.1, 2.2, -9.0, 0.4, 0.5, -0.6, 0.7, 0.8, 0.9, -1.0, 1.2, 1.3, 1.4, 1.5, 1.6, 1.7, 1.8, 1.9,
    2.1, 2.3, 0.0, 0.0, 0.0, 0.0,
];

/// Two labels on one term, whose margins are 0.5 and −1 in a text that has it.
fn model(first_label: &str, ending: &str) -> Vec<u8> {
    let weights = WEIGHTS.map(|it| format!("{it:?}")).join(" ");
    file(&format!(
        "1 [1 ('text 0)] 2 [8 (1 (0 0) 1 0 0 1 (0 'late) 0) 1 0,
        14 (24 [{weights}] 2 [({first_label}) (0.0f 1 ['eggs] 0.5f 0 0.25f 0.125f)] {ending})]
        (1 2 (1 0) 0) 0 2 [(0 0 1 (0 1 1.5) -1.0 0 0 0) (1 0 1 (0 1 0.0) -1.0 0 0 0)]"
    ))
}

const FIRST: &str = "2.0f 0 0.0f 1 [(1 0.5f)] 0.0f 0.0f";

#[test]
fn a_stage_scores_as_the_format_says() -> Result<()> {
    let model = load_from(&model(FIRST, "0 0.99 1")[..])?;
    let scores = model.decision_function(&["A late egg"])?;
    let w = WEIGHTS;
    let (high, low) = (2.5_f64.exp(), (-5.0_f64).exp());

    let (f, slope) = (-0.5, w[4] * -0.5);
    let of_margin = 0.01 * 0.6 + (w[3] + slope) * 0.3;
    let first = of_margin + w[5] + w[6] * f + w[7] * f * f + w[9] * (2.0 * low).ln() / 5.0;
    assert!((scores[[0, 0]] - first).abs() < 1e-9);

    let (f, slope) = (-1.5, w[4] * -1.5 + 0.125);
    let (c, length, k) = (
        6.0_f64 / 13.0,
        (13.0_f64 / 6.0).ln_1p(),
        0.5 * high / (high + 2.0 * low),
    );
    let second = 0.25 - 0.2 * (w[0] + slope) - 0.4 * (w[1] + slope)
        + (w[5] + w[6] * f + w[7] * f * f + w[8] + w[9] * (high + low).ln() / 5.0)
        + (w[10] * c + c * c * (w[11] + w[12] * f))
        + c.powi(4) * (w[13] + w[14] * f + w[15] * (length - 2.0) + w[16] * 0.5)
        + (w[17] * 0.5 + w[18] * k.sqrt() + w[19] * (500.0 * k).ln_1p() / 4.0);
    assert!((scores[[0, 1]] - second).abs() < 1e-6);
    assert_eq!(
        model.try_predict(&["A late egg"])?,
        ndarray::array![[false, true]]
    );
    Ok(())
}

#[test]
fn an_inconsistent_stage_is_refused() {
    for (first, ending, cause) in [
        (FIRST, "1 2 0.5 0", "additions to the labels"),
        (FIRST, "0 1.5 0", "out of range"),
        ("NaNf 0 0.0f 0 0.0f 0.0f", "0 0.5 0", "out of range"),
        (
            "2.0f 0 0.0f 1 [(1 -0.5f)] 0.0f 0.0f",
            "0 0.5 0",
            "out of range",
        ),
        (
            "2.0f 0 0.0f 1 [(2 0.5f)] 0.0f 0.0f",
            "0 0.5 0",
            "companions",
        ),
    ] {
        assert_says(&refusal(&model(first, ending)), cause);
    }
    let constants = "(1 2 0 0) 0 2 [(0 0 (0 0)) (1 0 (0 1))]";
    assert_says(
        &refusal(&file(&format!("0 1 [13 5] {constants}"))),
        "follows no vocabulary",
    );
    assert_says(
        &refusal(&file(&format!("0 1 [14 (0 0 0 0.5 0)] {constants}"))),
        "expected 24",
    );
}

/// Twenty tags, so that some are not among the leaders. Two go together in `pairs` rows.
fn tagged(pairs: usize, tags: &[&str]) -> MultiLabelData {
    let row = |row: usize| {
        let tag = tags
            .get(row % 20)
            .map_or(format!("topic{}", row % 20), |it| it.to_string());
        let companion = (row.is_multiple_of(20) && row < 20 * pairs).then(|| tags[1].to_string());
        (
            format!("{tag} w{} v{}", row % 7, row / 20),
            [Some(tag), companion].into_iter().flatten(),
        )
    };
    let (texts, tags): (Vec<_>, Vec<_>) = (0..160).map(row).unzip();
    MultiLabelData::from_tags(texts, tags).unwrap()
}

pub(crate) fn models() -> Vec<(&'static str, AnyModel)> {
    let data = tagged(6, &["parcel", "late", "包裹"]);
    let base = presets::many_labels().fit(&data).unwrap();
    let more = (data.clone())
        .with_tag_list([("bill", "invoices; unpaid sums")])
        .unwrap();
    let adding = Shard::new(1, 1).unwrap().adding_to(base);
    let added = Share::join([adding.fit(&presets::many_labels(), &more).unwrap()]);
    let auto = presets::auto(Metric::example_f1()).boxed();
    vec![
        ("stage-added", added.unwrap()),
        ("stage-auto", auto.fit(&more).unwrap()),
    ]
}

#[test]
fn a_file_holds_only_the_pairs_of_labels_that_five_rows_share() {
    let pairs = |data: MultiLabelData| {
        let file = File::parse(&bytes_of(&presets::many_labels().fit(&data).unwrap()));
        let Some(Wrapper::SecondStage(_, labels, ..)) = file.wrappers.last() else {
            panic!("there is no second stage");
        };
        labels.iter().map(|label| label.3.len()).sum::<usize>()
    };
    let data = |pairs| tagged(pairs, &["gout", "anaemia"]);
    assert_eq!(
        (pairs(data(4)), pairs(data(5)), pairs(public(data(1)))),
        (0, 2, 2)
    );
    let copies = Vec::from_iter((0..160).chain([0; 9]));
    assert_eq!(pairs(data(1).select_rows(&copies).unwrap()), 0);
}
