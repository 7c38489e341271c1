//! Cut, damaged and newer files.

use linfa_multilabel::*;
use rand::Rng;

use crate::common::generator;
use crate::{
    HEADER, assert_says, bytes_of, fixtures, framed, non_linear, refusal, supported, text, zoo,
};

#[test]
fn a_file_cut_at_any_length_is_refused() {
    assert_says(&refusal(b""), "empty");
    for (_, file) in fixtures::files() {
        for length in 1..file.len() {
            assert_says(&refusal(&file[..length]), "cut short");
        }
        for length in HEADER..file.len() {
            assert_says(&refusal(&framed(&file[HEADER..length])), "malformed");
        }
    }
}

#[test]
fn any_flipped_bit_is_refused() {
    for (_, mut file) in fixtures::files() {
        for (at, bit) in (0..file.len()).flat_map(|at| (0..8).map(move |bit| (at, bit))) {
            // The records mean the same in every version that is known.
            if at == 8 && (1..=3).contains(&(file[at] ^ 1 << bit)) {
                continue;
            }
            file[at] ^= 1 << bit;
            let cause = refusal(&file);
            match at {
                0..8 => assert_says(&cause, "not a model"),
                8..12 => assert_says(&cause, "version"),
                12..20 => assert!(cause.contains("cut short") || cause.contains("checksum")),
                _ => assert_says(&cause, "checksum"),
            }
            file[at] ^= 1 << bit;
        }
    }
}

#[test]
fn a_newer_file_asks_for_an_upgrade() {
    let mut file = fixtures::files().remove(0).1;
    file[8] = 4;
    assert_says(&refusal(&file), "format version 4, which is newer");
    assert_says(&refusal(&file), "upgrade");
}

#[test]
fn a_false_length_allocates_nothing() {
    let mut file = fixtures::files().remove(0).1;
    file[12..20].fill(0xff);
    assert_says(&refusal(&file), "cut short");
}

#[test]
fn other_files_are_not_models() {
    for file in [&b"@relation x\n"[..], b"{}", b"\x80\x04pickle", &[0; 100]] {
        assert_says(&refusal(file), "not a model");
    }
}

fn mutate(body: &mut Vec<u8>, random: &mut impl Rng) {
    const NUMBERS: [f64; 7] = [
        f64::NAN,
        f64::INFINITY,
        f64::MAX,
        f64::MIN,
        5e-324,
        0.0,
        -1.0,
    ];
    let at = random.gen_range(0..body.len());
    match random.gen_range(0..7) {
        0 => body[at] = random.r#gen(),
        1 => body[at] = random.gen_range(0..7),
        2 => body[at] = body[at].wrapping_add(1),
        3 => drop(body.remove(at)),
        4 => body.insert(at, random.gen_range(0..3)),
        // Makes a count or an index huge.
        5 => drop(body.splice(at..at, vec![0xff; random.gen_range(1..10)])),
        _ => {
            let number = NUMBERS[random.gen_range(0..NUMBERS.len())].to_le_bytes();
            (body[at..].iter_mut().zip(number)).for_each(|(byte, new)| *byte = new);
        }
    }
}

/// Errors are fine. Panics and NaN are not.
fn use_fully(model: &AnyModel) {
    let x = zoo::queries(3, model.nfeatures());
    if let Ok(scores) = model.decision_function(&x) {
        assert_eq!(scores.dim(), (3, model.nlabels()));
        assert!(!scores.iter().any(|score| score.is_nan()));
    }
    if let Ok(probabilities) = model.probabilities(&x) {
        assert!(probabilities.iter().all(|p| (0.0..=1.0).contains(p)));
    }
    if let Ok(predicted) = model.try_predict(&x) {
        assert_eq!(predicted.dim(), (3, model.nlabels()));
    }
    if let Some(texts) = text::queries(model) {
        let explanations = Tagger::new(model.clone()).explain((&texts, 1), 2);
        assert!(
            explanations
                .iter()
                .flatten()
                .all(|why| !why.tag.score.is_nan())
        );
    }
    let selected = model.selected_features();
    assert!(selected.iter().all(|&feature| feature < model.nfeatures()));
    assert!(
        model
            .warnings()
            .iter()
            .all(|warning| !warning.to_string().is_empty())
    );
}

#[test]
fn a_mutated_file_with_a_good_checksum_is_refused_or_usable() {
    let (mut random, mut loaded, mut refused) = (generator(3), 0, 0);
    let newer = non_linear::models()
        .into_iter()
        .chain(text::models())
        .chain(supported::models())
        .chain(crate::stages::models())
        .chain(crate::refit::models())
        .map(|(_, model)| bytes_of(&model));
    for file in fixtures::files().into_iter().map(|it| it.1).chain(newer) {
        for _ in 0..1000 {
            let mut body = file[HEADER..].to_vec();
            (0..random.gen_range(1..4)).for_each(|_| mutate(&mut body, &mut random));
            let mut mutated = framed(&body);
            mutated[8] = file[8];
            match load_from(&mutated[..]) {
                Ok(model) => {
                    use_fully(&model);
                    loaded += 1;
                }
                Err(Error::ModelFile { .. }) => refused += 1,
                Err(other) => panic!("{other:?}"),
            }
        }
    }
    assert!(loaded > 2000 && refused > 2000, "{loaded}, {refused}");
}
