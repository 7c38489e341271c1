use std::collections::BTreeMap;

use linfa_multilabel::analysis::OddsRatios;
use linfa_multilabel::ndarray::{Array1, Axis, concatenate};
use linfa_multilabel::*;
use rand::Rng;
use rand_distr::StandardNormal;

use crate::common::{generator, sigmoid};

/// Four rows for each, whose features differ by this share of their deviation, and their keys.
pub fn near_copies(data: &MultiLabelData, noise: f64) -> Result<(MultiLabelData, Vec<usize>)> {
    let rows: Vec<usize> = (0..4 * data.nrows()).map(|row| row / 4).collect();
    let (mut x, mut random) = (
        data.records().to_dense().select(Axis(0), &rows),
        generator(9),
    );
    for mut column in x.columns_mut() {
        let size = noise * column.std(0.0);
        column.mapv_inplace(|value| value + size * random.sample::<f64, _>(StandardNormal));
    }
    let labels = data.partial_targets().select(Axis(0), &rows);
    Ok((MultiLabelData::new(x, &labels)?, rows))
}

/// Matches labels and features by name, or else by index.
pub fn assert_same_findings(one: &OddsRatios, other: &OddsRatios) {
    let figures = |odds: &OddsRatios| {
        let mut figures = BTreeMap::new();
        for label in &odds.labels {
            for (is_listed, ratios) in [(true, &label.features), (false, &label.unlisted)] {
                for it in ratios {
                    let key = (label.label.to_string(), it.input.to_string(), is_listed);
                    figures.insert(
                        key,
                        [it.ratio, it.interval.0, it.interval.1, it.q_value.unwrap()],
                    );
                }
            }
        }
        figures
    };
    let (one, other) = (figures(one), figures(other));
    assert!(!one.is_empty());
    assert_eq!(Vec::from_iter(one.keys()), Vec::from_iter(other.keys()));
    for ((key, a), b) in one.iter().zip(other.values()) {
        assert!(
            (a.iter().zip(b)).all(|(a, b)| (a - b).abs() <= 1e-6 * a),
            "{key:?}: {a:?}, {b:?}"
        );
    }
}

/// The deviations of a link's inputs, and the slope of the mean log loss in each weight.
pub fn slopes(data: &MultiLabelData, link: &Link) -> (Array1<f64>, Array1<f64>) {
    let y = data.targets().unwrap().mapv(f64::from);
    let z = concatenate![
        Axis(1),
        data.records().to_dense(),
        y.select(Axis(1), link.parents())
    ];
    let model = link.model().as_linear().unwrap();
    let residuals =
        (z.dot(&model.weights()) + model.intercept()).mapv(sigmoid) - y.column(link.label());
    assert!(residuals.mean().unwrap().abs() < 1e-6);
    let centred = &z - &z.mean_axis(Axis(0)).unwrap();
    (
        z.std_axis(Axis(0), 0.0),
        residuals.dot(&centred) / z.nrows() as f64,
    )
}

/// Patients with a numeric, a two-valued and a four-valued column that matter, and three that do not.
#[cfg(feature = "io")]
pub fn clinic(nrows: usize) -> String {
    let mut random = generator(3);
    let mut text = String::from("patient,age,sex,ward,noise,hum,blood,gout,asthma\n");
    for row in 0..nrows {
        let [age, noise, hum] = [(); 3].map(|()| random.sample::<f64, _>(StandardNormal));
        let (male, ward) = (
            random.gen_bool(0.5),
            [0, 0, 1, 2, 3][random.gen_range(0..5)],
        );
        let score = age + f64::from(male) + [0.0, 0.0, 0.0, 2.0][ward] - 1.0;
        let [gout, asthma] = [(); 2].map(|()| u8::from(random.gen_bool(sigmoid(score))));
        let (sex, ward) = (
            ["female", "male"][usize::from(male)],
            ["east", "north", "south", "west"][ward],
        );
        let (age, blood) = (60.0 + 10.0 * age, ["A", "B", "O"][random.gen_range(0..3)]);
        text +=
            &format!("P{row},{age:.1},{sex},{ward},{noise:.3},{hum:.3},{blood},{gout},{asthma}\n");
    }
    text
}

#[cfg(feature = "io")]
pub fn read_clinic(text: &str) -> Result<MultiLabelData> {
    let options = io::ReadOptions::new().id("patient").label_count(-2);
    options.read_from(text.as_bytes())
}

#[cfg(feature = "io")]
pub fn names(model: &dyn MultiLabelModel) -> Vec<String> {
    let name = |feature| model.schema().feature(feature).name.unwrap();
    let mut names: Vec<String> = model.selected_features().into_iter().map(name).collect();
    names.sort();
    names
}
