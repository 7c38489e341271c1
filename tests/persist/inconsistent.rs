//! Whole files that break one invariant each. The words are those of `by_hand::file`.

use linfa_multilabel::load_from;

use crate::by_hand::file;
use crate::{assert_says, refusal};

const HUGE: &str = "1000000000000";
/// Two features and two labels, without names.
const SCHEMA: &str = "(2 2 0 0)";
const CONSTANTS: &str = "2 [(0 0 (0 0)) (1 0 (0 1))]";
const GREEDY: &str = "(0 1024 0 1000 0)";

/// `template` loads with `good` in the place of `_`, and is refused with each of the `bad`.
#[track_caller]
fn check(template: &str, good: &str, bad: &[(&str, &str)]) {
    let filled = |part: &str| file(&template.replace('_', part));
    load_from(&filled(good)[..]).unwrap();
    for (part, cause) in bad {
        let message = refusal(&filled(part));
        assert_says(&message, "inconsistent");
        assert_says(&message, cause);
    }
}

#[test]
fn schemas() {
    let bad = [
        ("0 0 (0 2 0 0)", "no features"),
        ("0 0 (2 0 0 0)", "no labels"),
        ("0 0 (2 2 (1 0) 0)", "column list"),
        ("0 0 (2 2 0 (1 1 'a))", "label names"),
        ("0 0 (2 2 0 (1 2 'a 'a))", "same name"),
        ("1 [1 ('a 0)] 0 (2 2 (1 0) 0)", "feature names"),
        ("1 [2 ('a 0) ('a 0)] 0 (2 2 (1 0) 0)", "named `a`"),
        ("1 [1 ('a 1 2 'u 'u)] 0 (1 2 (1 0) 0)", "category twice"),
    ];
    check(
        &format!("_ 0 {CONSTANTS}"),
        "1 [1 ('a 1 3 'u 'v 'w)] 0 (3 2 (1 0) 0)",
        &bad,
    );
}

#[test]
fn small_files_that_claim_huge_models() {
    let (large, most) = ("too large", u64::MAX);
    let sizes = [
        (&*format!("{HUGE} 2"), "more features"),
        (&*format!("2 {HUGE}"), large),
        (&*format!("{most} {most}"), large),
    ];
    check(&format!("0 0 (_ 0 0) 0 {CONSTANTS}"), "1000 2", &sizes);
    check(
        &format!("0 0 {SCHEMA} 0 _"),
        CONSTANTS,
        &[(HUGE, "malformed")],
    );

    // The features' names would repeat the column's.
    let categories: String = (0..9000).map(|at| format!(" '{at}")).collect();
    let named = format!("1 [1 ('_ 1 9000{categories})] 0 (9000 2 (1 0) 0) 0 {CONSTANTS}");
    check(&named, "a", &[(&"a".repeat(20_000), large)]);

    let links: String = (0..40).map(|label| format!("({label} 0 (0 1))")).collect();
    let sampled = format!("0 0 (1 40 0 0) 1 40 [{links}] (_ 0 1 0)");
    check(
        &sampled,
        "4 1024",
        &[("4 4000000", large), ("(2 4000000) 1", large)],
    );
}

#[test]
fn data_after_the_records() {
    let bad = [("0", "after its records"), ("1", "after its records")];
    check(&format!("0 0 {SCHEMA} 0 {CONSTANTS} _"), "", &bad);
}

#[test]
fn orders_and_parents() {
    let bad = [
        ("1 (0 0 0 0)", "expected 2 links"),
        ("2 (0 0 0 0) (0 0 0 0)", "twice"),
        ("2 (0 0 0 0) (2 0 0 0)", "out of range"),
        ("2 (0 (1 1) 0 0) (1 0 0 0)", "not before it"),
        ("2 (0 (1 0) 0 0) (1 0 0 0)", "not before it"),
        ("2 (0 0 0 0) (1 (2 0 0) 0 0)", "link 1: the parents"),
        ("2 (0 0 0 0) (1 (1 9) 0 0)", "link 1: the parents"),
    ];
    let chain = "2 (0 0 0 0) (1 (1 0) 0 0)";
    check(&format!("0 0 {SCHEMA} 1 _ {GREEDY}"), chain, &bad);
    let bad = [
        (chain, "has parents"),
        ("2 (1 0 0 0) (0 0 0 0)", "in order"),
    ];
    check(&format!("0 0 {SCHEMA} 0 _"), CONSTANTS, &bad);
    let bad = [
        ("0", "no chains"),
        (&*format!("2 {CONSTANTS} 0"), "chain 1: expected 2 links"),
    ];
    check(
        &format!("0 0 {SCHEMA} 2 _ {GREEDY}"),
        &format!("1 {CONSTANTS}"),
        &bad,
    );
}

#[test]
fn linear_links() {
    let bad = [
        ("(0 1 1.0) 0.0 0 0 0", "expected 2 weights"),
        ("(0 2 1.0 NaN) 0.0 0 0 0", "NaN"),
        ("(1 1 2 1.0) 0.0 0 0 0", "below 2"),
        ("(1 2 1 1.0 1 1.0) 0.0 0 0 0", "distinct"),
        ("(1 1 0 inf) 0.0 0 0 0", "inf"),
        ("(1 0) inf 0 0 0", "intercept"),
        ("(1 0) 0.0 0 0 (1 NaN 0.0)", "penalty"),
        ("(3 0) 0.0 0 0 0", "malformed"),
    ];
    check("0 0 (2 1 0 0) 0 1 [0 0 1 _]", "(1 1 1 1.0) 0.0 0 0 0", &bad);
}

#[test]
fn trees() {
    let bad = [
        ("0, 0", "no nodes"),
        ("3 [(1 0 0.5 0) 0 0] 2 1.0 2.0", "after it"),
        ("3 [(1 0 0.5 2) 0 0] 2 1.0 2.0", "after it"),
        (
            "3 [(1 0 0.5 18446744073709551615) 0 0] 2 1.0 2.0",
            "after it",
        ),
        ("3 [(1 2 0.5 1) 0 0] 2 1.0 2.0", "input"),
        ("3 [(1 0 NaN 1) 0 0] 2 1.0 2.0", "threshold"),
        ("4 [(1 0 0.5 1) (1 0 0.5 2) 0 0] 2 1.0 2.0", "two parents"),
        ("2 [0 0] 2 1.0 2.0", "no parent"),
        ("3 [(1 0 0.5 1) 0 0] 1 1.0", "expected 2 leaves"),
        ("1 [0] 1 NaN", "NaN"),
    ];
    check(
        "0 0 (2 1 0 0) 0 1 [0 0 2 _]",
        "3 [(1 1 0.5 1) 0 0] 2 1.0 2.0",
        &bad,
    );
}

#[test]
fn inference() {
    let bad = [
        ("3 1 0 1 0", "needs probabilities"),
        ("(2 0) 1 0 1 0", "beam width"),
        ("0 0 0 1 0", "samples"),
        ("0 99999999 0 1 0", "samples"),
        ("0 1 0 0 0", "max_nodes"),
    ];
    check("0 0 (2 1 0 0) 1 1 [0 0 1 (1 0) 0.0 0 0 0] _", GREEDY, &bad);
}

#[test]
fn baselines() {
    let bad = [
        ("0, 2 [0 0]", "leaves"),
        ("1 [(1 2) 0] 2 [0 0]", "labels of a leaf"),
        ("1 [0 (1 2 0.5)] 2 [0 0]", "shares"),
        ("1 [0 (1 0 1.5)] 2 [0 0]", "from 0 to 1"),
        ("1 [0 0] 1 [0]", "constant labels"),
    ];
    check(
        &format!("0 0 {SCHEMA} 3 1 [0] _"),
        "1 [(1 1) (1 1 1.0)] 2 [0 0]",
        &bad,
    );

    let bad = [
        ("1 (0 1 1.0) 1 [0] 2 0.0 0.0", "neighbours"),
        ("0 (0 0) 0, 1 0.0", "neighbours"),
        ("0 (0 2 1.0 1.0) 1 [0] 1 0.0", "cells"),
        ("0 (0 1 inf) 1 [0] 1 0.0", "inf"),
        ("0 (1 2 0 0) 1 [0] 1 0.0", "points"),
        ("0 (1 1 [1 1 1.0]) 1 [0] 1 0.0", "below 1"),
        ("0 (0 1 1.0) 1 [1 1] 1 0.0", "labels of a point"),
        ("0 (0 1 1.0) 1 [0] 0", "scores"),
        ("0 (0 1 1.0) 1 [0] 1 NaN", "NaN"),
    ];
    check("0 0 (1 1 0 0) 4 _ 1 [0]", "0 (0 1 1.0) 1 [1 0] 1 0.0", &bad);

    let bad = [
        ("2 0.0 0.0, 1 1.0, 1 1.0 1 [0] 0", "weights"),
        ("4 0.0 0.0 0.0 0.0, 1 NaN, 1 1.0 1 [0] 0", "precisions"),
        ("4 0.0 0.0 0.0 0.0, 1 1.0, 1 0.0 1 [0] 0", "ridge"),
        (
            "4 0.0 0.0 0.0 0.0, 1 1.0, 1 1.0 1 [0] 1 [1 0 0 0.0]",
            "converge",
        ),
    ];
    check(
        "0 0 (1 1 0 0) 5 _",
        "4 0.0 0.0 0.0 0.0, 1 1.0, 1 1.0 1 [0] 0",
        &bad,
    );
    let (weights, precision, marks) = ("0.0 ".repeat(160), "0.0 ".repeat(1600), "0 ".repeat(40));
    let wide = format!("0 0 (1 40 0 0) 5 160 {weights} 1600 {precision} _ 1.0 40 {marks} 0");
    check(&wide, "0", &[("1", "exact decoding")]);
}

#[test]
fn pipelines() {
    let model = "(2 1 0 (1 1 'a)) 0 1 [0 0 1 (1 0) 0.0 0 0 0]";
    let bad = [
        ("0 (1 1.0)", "step 0: expected 2 fills"),
        ("0 (2 1.0 NaN)", "NaN"),
        ("1 (1 0.0) (2 1.0 1.0)", "offsets"),
        ("1 (2 0.0 0.0) (2 1.0 0.0)", "above 0"),
        ("2 (2 1.0 -1.0) 0 0", "above 0"),
        ("3 (2 1 0) 0", "kept features"),
        ("3 (2 0 2) 0", "kept features"),
        ("3 (1 0) 0", "features in a pipeline's model"),
        ("3 (2 0 1) 1 [1 0 (0 1)]", "warning's label"),
    ];
    check(
        &format!("0 1 [0 (2 1 0 0) 1 [0 _] 0 1 0] {model}"),
        "3 (2 0 1) 0",
        &bad,
    );
    let bad = [
        ("(2 2 0 0) 0, 0 1", "labels in a pipeline's model"),
        ("(2 1 0 (1 1 'b)) 0, 0 1", "different names"),
        ("(2 1 0 0) 0, (1 0) 1", "thresholds"),
        ("(2 1 0 0) 0, (1 1 NaN) 1", "NaN"),
        ("(2 1 0 0) 0, (2 0) 1", "top_k"),
        ("(2 1 0 0) 0, (2 2) 1", "top_k"),
        ("(2 1 0 0) 0, (1 1 0.5) 0", "probabilities"),
    ];
    check(
        &format!("0 1 [0 _ 0] {model}"),
        "(2 1 0 0) 0, (1 1 -inf) 1",
        &bad,
    );
}

#[test]
fn searches_and_nesting() {
    let search = "1 ['c 'f1 (1 1 0.5) 0 0] 0";
    let bad = [
        ("0, 0", "winner"),
        ("1 ['c 'f1 (1 1 0.5) 0 0] 1", "winner"),
        ("1 ['c 'f1 (1 0) 0 0] 0", "no score"),
        ("1 ['c 'f1 (1 1 NaN) 0 0] 0", "NaN"),
        ("1 ['c 'f1 (1 1 0.5) 0 2] 0", "unconverged"),
    ];
    check(&format!("0 1 [1 _] {SCHEMA} 0 {CONSTANTS}"), search, &bad);
    let nested = |depth| format!("{depth} {}", format!("[1 {search}]").repeat(depth));
    let bad = [(&*nested(33), "nesting"), (&*nested(50_000), "nesting")];
    check(&format!("0 _ {SCHEMA} 0 {CONSTANTS}"), &nested(32), &bad);
}

#[test]
fn taxonomies_and_recipes() {
    let bad = [
        ("2 [(1 1) (1 0)] 0", "cycle"),
        ("2 [(1 2) (0)] 0", "below 2"),
        ("1 [(0)] 1 [2 0 1]", "labels in the taxonomy"),
        ("2 [(0) (0)] 1 [1 0]", "under two"),
        ("2 [(0) (0)] 0", "empty"),
    ];
    check(
        &format!("0 1 [18 _] {SCHEMA} 0 {CONSTANTS}"),
        "2 [(1 1) (0)] 0",
        &bad,
    );
    let bad = [("0", "empty"), ("2 ('b '1) ('a '1)", "out of order")];
    check(
        &format!("0 1 [19 _] {SCHEMA} 0 {CONSTANTS}"),
        "1 ('a '1)",
        &bad,
    );
}
