use linfa_multilabel::metrics::{Evaluation, ZeroDivision};
use linfa_multilabel::ndarray::array;

use crate::*;

#[test]
fn a_perfect_prediction_scores_one_and_other_empty_ratios_zero() -> Result<()> {
    let truth = array![[1, 0, 0], [0, 0, 0], [1, 1, 0]];
    for metric in [
        Metric::example_f1,
        Metric::macro_f1,
        Metric::example_precision,
        Metric::macro_jaccard,
    ] {
        assert_eq!(Evaluation::new(&truth, &truth)?.score(&metric())?, 1.0);
        let published = metric().zero_division(ZeroDivision::Zero);
        assert_eq!(
            Evaluation::new(&truth, &truth)?.score(&published)?,
            2.0 / 3.0
        );
    }
    let cautious = array![[0, 0, 0], [0, 0, 0], [1, 0, 0]];
    assert_eq!(metrics::example_precision(&truth, &cautious)?, 2.0 / 3.0);
    assert_eq!(metrics::macro_precision(&truth, &cautious)?, 0.5);
    assert_eq!(metrics::macro_f1(array![[0]], array![[0]])?, 0.0);
    assert_eq!(metrics::micro_f1(array![[0]], array![[0]])?, 0.0);
    Ok(())
}

#[test]
fn the_tuned_presets_leave_healthy_rows_empty_unless_that_scores_zero() -> Result<()> {
    let patients = table("x,z,a,b", 300, 0, |_, random| {
        let [x, z]: [f64; 2] = random.r#gen();
        format!("{x},{z},{},{}", u8::from(x > 0.8), u8::from(z > 0.8))
    });
    let data = read(&ReadOptions::new().labels(["a", "b"]), patients);
    let zero = ZeroDivision::Zero;
    for (method, has_label) in [
        (presets::by_name("auto", 0)?, false),
        (presets::auto_f1().boxed(), false),
        (presets::auto_f1().zero_division(zero).boxed(), true),
    ] {
        let predicted = method.fit(&data)?.try_predict(&array![[0.4, 0.5]])?;
        assert_eq!(predicted.iter().any(|&it| it), has_label);
    }
    Ok(())
}
