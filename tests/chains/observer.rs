use std::ops::ControlFlow;

use linfa_multilabel::*;

use crate::common::on_threads;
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

#[test]
fn an_observer_may_call_the_library_on_many_threads() {
    let data = random_data(Shape::ShortTexts, 12, 0);
    let rows: Vec<usize> = (0..6000).map(|row| row % data.nrows()).collect();
    let many = data.select_rows(&rows).unwrap();
    let model = presets::br().fit(&data).unwrap();
    let expected = model.try_predict(&many).unwrap();
    for name in ["ccnet", "cc-greedy", "br-tree"] {
        let (method, mut last) = (presets::by_name(name, 0).unwrap(), None);
        let unwatched = data.as_training_set().unwrap();
        let watched = unwatched.clone().with_observer(|progress| {
            if last.replace(progress) != Some(progress) {
                assert_eq!(model.try_predict(&many).unwrap(), expected);
                presets::br().fit(&unwatched).unwrap();
            }
            ControlFlow::Continue(())
        });
        let fitted = on_threads(16, || method.fit(&watched)).unwrap();
        drop(watched);
        assert_eq!(last.map(|end| (end.done, end.total)), Some((12, 12)));
        assert_eq!(
            fitted.decision_function(&data).unwrap(),
            method.fit(&data).unwrap().decision_function(&data).unwrap()
        );
    }
}
