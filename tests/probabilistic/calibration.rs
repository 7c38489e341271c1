//! Calibrating a learner's scores.

use linfa_multilabel::ndarray::{Array2, array};
use linfa_multilabel::*;
use rand::Rng;

use crate::common::{generator, hide, on_threads, sigmoid};
use crate::support::*;

fn svm() -> Calibrated {
    Calibrated::new(LinearSvm::new())
}

fn mean_gap(a: &Array2<f64>, b: &Array2<f64>) -> f64 {
    (a - b).abs().mean().unwrap()
}

#[test]
fn an_svm_gives_the_true_probabilities() -> Result<()> {
    let data = data((2000, 2, 1), 0);
    let truth = data
        .records()
        .to_dense()
        .dot(&array![[4.0], [0.0]])
        .mapv(|score| sigmoid(score - 1.0));
    let model = BinaryRelevance::params(svm()).fit(&data)?;
    assert!(
        mean_gap(&model.probabilities(&data)?, &truth) < 0.02 && model.coefficients().is_some()
    );
    let partly = BinaryRelevance::params(svm()).fit(&hide(&data, 0.5, 0)?)?;
    assert!(mean_gap(&partly.probabilities(&data)?, &truth) < 0.03);

    // Three times the weight is three times the odds.
    let y = data.targets()?;
    let weighted = data
        .as_training_set()?
        .with_weights(y.iter().map(|&on| if on { 3.0 } else { 1.0 }))?;
    let model = BinaryRelevance::params(svm()).fit(&weighted)?;
    assert!(
        mean_gap(
            &model.probabilities(&data)?,
            &truth.mapv(|p| 3.0 * p / (1.0 + 2.0 * p))
        ) < 0.02
    );
    Ok(())
}

#[test]
fn a_fit_that_has_learnt_noise_by_heart_is_not_trusted() -> Result<()> {
    let mut random = generator(1);
    let x = Array2::from_shape_simple_fn((100, 200), || random.gen_range(-1.0..1.0));
    let y = Array2::from_shape_fn((100, 1), |(row, _)| row % 4 == 0);
    let (data, prevalence) = (
        MultiLabelData::new(x, &y)?,
        Array2::from_elem((100, 1), 0.25),
    );
    assert_eq!(presets::br().fit(&data)?.try_predict(&data)?, y);
    let unweighted = Calibrated::new(Opaque(Logistic::new()));
    for learner in [svm(), unweighted] {
        let params = BinaryRelevance::params(learner);
        assert!(mean_gap(&params.fit(&data)?.probabilities(&data)?, &prevalence) < 0.12);
        // A copy in another fold would give its row away.
        let rows: Vec<usize> = (0..300).map(|row| row / 3).collect();
        let copies = data.select_rows(&rows)?.with_groups(rows)?;
        assert!(mean_gap(&params.fit(&copies)?.probabilities(&data)?, &prevalence) < 0.12);
    }
    Ok(())
}

#[test]
fn separable_and_rare_labels_stay_finite_and_keep_their_ranking() -> Result<()> {
    let x = Array2::from_shape_fn((12, 1), |(row, _)| row as f64);
    let y = Array2::from_shape_fn((12, 2), |(row, label)| row >= [6, 11][label]);
    let p = BinaryRelevance::params(svm())
        .fit(&TrainingSet::new(&x, &y)?)?
        .probabilities(&x)?;
    for column in p.columns() {
        assert!(column.iter().is_sorted_by(|a, b| a < b) && column[0] > 0.0 && column[11] < 1.0);
    }
    Ok(())
}

#[test]
fn a_chain_keeps_the_svms_order_and_follows_any_rule() -> Result<()> {
    let data = data((150, 4, 4), 2);
    let params = presets::cc_dp()
        .learner(svm())
        .inference(Inference::exact());
    let [one, three] = [1, 3].map(|threads| on_threads(threads, || params.fit(&data).unwrap()));
    assert_eq!(one.order(), presets::cc_dp().fit(&data)?.order());
    assert_eq!(one.probabilities(&data)?, three.probabilities(&data)?);
    assert!(errors(&one, &data) < 0.25);
    assert!(svm().folds(1).validate().is_err());
    Ok(())
}

#[test]
fn a_link_that_is_not_linear_is_calibrated_alike_in_every_rule() -> Result<()> {
    let data = curved(200, 3);
    let learner = Calibrated::new(Calibrated::new(ExtraTrees::new().trees(4)).folds(2)).folds(2);
    let model = ClassifierChain::params(learner).fit(&data)?;
    let greedy = model.greedy_conditionals(&data)?.mapv(|p| p.max(1.0 - p));
    let walked = model
        .distribution(&data)?
        .probability_of(&model.try_predict(&data)?)?;
    assert!(
        (greedy.rows().into_iter().zip(walked)).all(|(row, p)| (row.product() - p).abs() < 1e-12)
    );
    Ok(())
}
