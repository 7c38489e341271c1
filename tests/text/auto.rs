//! `auto` on text.

use linfa_multilabel::metrics::Metric;
use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::*;
use rand::Rng;

use crate::common::{assert_refused, generator, on_threads};
use crate::{micro_f1, texts_and_tags, tickets};

fn auto() -> AutoBlendParams {
    presets::auto(Metric::micro_f1())
}

#[test]
fn probabilities_come_near_the_true_ones() {
    let model = auto().fit(&tickets(2500, 0.15, 1)).unwrap();
    let clean = tickets(300, 0.0, 2);
    let truth = clean
        .targets()
        .unwrap()
        .mapv(|on| if on { 0.85 } else { 0.15 });
    let probabilities = model.probabilities(&clean).unwrap();
    let error = (&probabilities - truth).mapv(f64::abs).mean().unwrap();
    assert!(error < 0.04, "{error}");
    let marginals = model.distribution(&clean).unwrap().marginals().unwrap();
    assert!(
        (marginals - probabilities)
            .iter()
            .all(|gap| gap.abs() < 1e-12)
    );
}

#[test]
fn labels_that_the_text_says_nothing_of_get_their_prevalence() {
    let mut random = generator(3);
    let (texts, _) = texts_and_tags(1000, 0.0, 3);
    let labels = Array2::from_shape_fn((1000, 2), |(_, label)| random.gen_bool([0.1, 0.6][label]));
    let model = auto()
        .fit(&MultiLabelData::new(texts, &labels).unwrap())
        .unwrap();
    let probabilities = model.probabilities(&texts_and_tags(200, 0.0, 4).0).unwrap();
    let error = (probabilities - ndarray::array![0.1, 0.6])
        .mapv(f64::abs)
        .mean()
        .unwrap();
    assert!(error < 0.04, "{error}");
}

/// Texts of syllables or of ideographs, in which no word recurs but a topic's stem does.
#[test]
fn it_finds_stems_in_inflected_and_in_unspaced_text() {
    let finnish = (
        ["ssa", "lla", "ko", "han", "ni", "mme", "sta", "kin"],
        ["lasku", "paketti"],
    );
    let thai = (["ก", "ข", "ค", "ง", "จ", "ช", "ด", "ต"], ["ราคา", "พัสดุ"]);
    let chinese = (
        ["退", "款", "快", "递", "的", "我", "了", "是"],
        ["退款快", "递的款"],
    );
    for (parts, stems) in [finnish, thai, chinese] {
        let mut random = generator(5);
        let mut data = |nrows: usize| {
            let mut ending = || String::from_iter((0..4).map(|_| parts[random.gen_range(0..8)]));
            let texts = Vec::from_iter((0..nrows).map(|row| ending() + stems[row % 2] + &ending()));
            MultiLabelData::from_tags(texts, (0..nrows).map(|row| [stems[row % 2]])).unwrap()
        };
        let score = micro_f1(&auto().fit(&data(150)).unwrap(), &data(100));
        assert!(score > 0.95, "{stems:?}: {score}");
    }
}

#[test]
fn each_metric_gets_a_rule_that_serves_it() {
    let (train, test) = (tickets(300, 0.2, 1), tickets(600, 0.2, 2));
    let score = |aim: Metric, metric: &Metric| {
        let model = presets::auto(aim).fit(&train).unwrap();
        validation::evaluate(&model, &test)
            .unwrap()
            .score(metric)
            .unwrap()
    };
    assert!(score(Metric::micro_recall(), &Metric::micro_recall()) > 0.99);
    assert!(score(Metric::hamming_loss(), &Metric::hamming_loss()) < 0.24);
    assert!(score(Metric::subset_accuracy(), &Metric::subset_accuracy()) > 0.44);
    assert!(score(Metric::example_f1(), &Metric::example_f1()) > 0.55);
    assert!(score(Metric::macro_auc(), &Metric::macro_auc()) > 0.74);
}

#[test]
fn no_tag_is_forced_on_a_text_where_training_has_texts_without_one() {
    for seed in 0..8 {
        for method in [auto().boxed(), presets::many_labels().boxed()] {
            let tagger = Tagger::new(method.fit(&tickets(150, 0.03, seed)).unwrap());
            assert_eq!(tagger.predict("please help again").unwrap(), [], "{seed}");
        }
    }
}

#[test]
fn other_columns_count_whatever_their_units_and_gaps() {
    let data = |nrows: usize, seed| {
        let (mut random, (texts, mut tags)) = (generator(seed), texts_and_tags(nrows, 0.0, seed));
        let mut dates = Array2::from_shape_fn((nrows, 1), |_| 1.7e9 + random.gen_range(0.0..100.0));
        for (row, tags) in tags.iter_mut().enumerate() {
            tags.extend((dates[[row, 0]] > 1.7e9 + 50.0).then_some("recent"));
        }
        dates[[0, 0]] = f64::NAN;
        let x = FeatureMatrix::from(dates).with_text("text", texts).unwrap();
        MultiLabelData::from_tags(x, tags).unwrap()
    };
    let score = micro_f1(&auto().fit(&data(300, 1)).unwrap(), &data(200, 2));
    assert!(score > 0.97, "{score}");
}

#[test]
fn unknown_labels_groups_weights_and_constant_labels_are_taken() {
    let ((texts, _), whole) = (texts_and_tags(240, 0.0, 1), tickets(240, 0.0, 1));
    let labels = Array2::from_shape_fn((240, 5), |(row, label)| match label {
        3 => Some(false),
        4 => Some(row == 7),
        _ => ((row + label) % 3 > 0).then(|| whole.targets().unwrap()[[row, label]]),
    });
    let data = MultiLabelData::new(texts, &labels)
        .unwrap()
        .with_groups((0..240).map(|row| row / 2))
        .unwrap();
    let weights = (0..240).map(|row| [0.0, 1e-6, 3e-6][row % 5 % 3]);
    let model = auto()
        .fit(
            &data
                .as_training_set()
                .unwrap()
                .with_weights(weights)
                .unwrap(),
        )
        .unwrap();
    let (texts, _) = texts_and_tags(100, 0.0, 2);
    let predicted = model.try_predict(&texts).unwrap();
    let (first, rest) = predicted.view().split_at(ndarray::Axis(1), 3);
    assert!(metrics::micro_f1(tickets(100, 0.0, 2).targets().unwrap(), first).unwrap() > 0.9);
    assert!(rest.iter().all(|&on| !on));
}

#[test]
fn a_few_rows_are_enough_but_no_words_are_not() {
    let data = MultiLabelData::from_tags(
        ["late parcel", "wrong invoice"],
        [["delivery"], ["billing"]],
    )
    .unwrap();
    assert_eq!(micro_f1(&auto().fit(&data).unwrap(), &data), 1.0);
    let blank = MultiLabelData::from_tags(vec![""; 40], (0..40).map(|row| [["a", "b"][row % 2]]));
    assert_refused(auto().fit(&blank.unwrap()), "no term of column `text`");
}

#[test]
fn a_pipeline_s_vectoriser_is_kept() {
    let data = tickets(100, 0.0, 1);
    let model = Pipeline::params(auto())
        .vectoriser(Vectoriser::words())
        .fit(&data)
        .unwrap();
    assert_eq!((model.nfeatures(), micro_f1(&model, &data)), (17, 1.0));
}

#[test]
fn threads_change_nothing() {
    let data = tickets(200, 0.1, 1);
    let outputs = || {
        let model = auto().fit(&data).unwrap();
        (
            model.probabilities(&data).unwrap(),
            model.choices().to_vec(),
        )
    };
    assert_eq!(on_threads(1, outputs), on_threads(3, outputs));
}
