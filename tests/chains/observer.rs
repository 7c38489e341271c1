use std::ops::ControlFlow;

use linfa_multilabel::*;

use crate::support::*;

#[test]
fn each_stage_counts_up_to_its_total() {
    let (data, mut reports) = (random_data(Shape::Tall, 4, 0), Vec::new());
    let watched = data.as_training_set().unwrap().with_observer(|progress| {
        reports.push(progress);
        ControlFlow::Continue(())
    });
    presets::cc_greedy().fit(&watched).unwrap();
    drop(watched);
    let stages: Vec<&[Progress]> = reports.chunk_by(|a, b| a.stage == b.stage).collect();
    let ends = stages.iter().map(|stage| {
        stage
            .last()
            .map(|end| (end.stage, end.done, end.total))
            .unwrap()
    });
    assert_eq!(
        ends.collect::<Vec<_>>(),
        [(Stage::Ordering, 10, 10), (Stage::Fitting, 4, 4)]
    );
    assert!(
        stages
            .iter()
            .all(|stage| stage.is_sorted_by_key(|progress| progress.done))
    );
}

#[test]
fn every_method_can_be_cancelled_at_any_report() {
    let data = random_data(Shape::LongTexts, 4, 0);
    for name in presets::names() {
        for allowed in [0, 1, 3, 20] {
            let mut calls = 0;
            let watched = data.as_training_set().unwrap().with_observer(|_| {
                calls += 1;
                if calls > allowed {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            });
            let outcome = presets::by_name(name, 0).unwrap().fit(&watched);
            drop(watched);
            assert!((1..=allowed + 1).contains(&calls), "{name}");
            assert_eq!(
                matches!(outcome, Err(Error::Cancelled)),
                calls > allowed,
                "{name}, {allowed}"
            );
        }
    }
}
