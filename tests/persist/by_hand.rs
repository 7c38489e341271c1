//! Files written from `docs/model-format.md` alone, without the library's writer.

use linfa_multilabel::ndarray::array;
use linfa_multilabel::*;

use crate::framed;

/// Assembles a body from words: `7` is a varint (so also a tag, a bool or a count), `7.0`, `inf`
/// and `NaN` are floats, `7.0f` has single precision, and `'abc` is a string. Brackets and commas are only for the eye.
pub(crate) fn file(words: &str) -> Vec<u8> {
    let mut body = Vec::new();
    for word in words
        .split(|c| " \n[](),".contains(c))
        .filter(|word| !word.is_empty())
    {
        if let Some(text) = word.strip_prefix('\'') {
            push_varint(&mut body, text.len() as u64);
            body.extend(text.bytes());
        } else if let Ok(number) = word.parse() {
            push_varint(&mut body, number);
        } else if let Some(Ok(number)) = word.strip_suffix('f').map(str::parse::<f32>) {
            body.extend(number.to_le_bytes());
        } else {
            body.extend(word.parse::<f64>().unwrap().to_le_bytes());
        }
    }
    framed(&body)
}

fn push_varint(body: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        body.push(number as u8 | 0x80);
        number >>= 7;
    }
    body.push(number as u8);
}

#[test]
fn the_documented_example_is_what_it_says() {
    let manual = include_str!("../../docs/model-format.md");
    let listing = manual
        .split("```text")
        .last()
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let hex = listing.lines().filter_map(|line| line.split('#').next());
    let bytes = hex
        .flat_map(str::split_whitespace)
        .map(|byte| u8::from_str_radix(byte, 16));
    let bytes: Vec<u8> = bytes.collect::<Result<_, _>>().unwrap();
    let words = "1 [1 ('x 0)]  0  (1 1 (1 0) (1 1 'y))  0 1 [0 0 1 (0 1 2.0) -1.0 0 0 0]";
    assert_eq!(bytes, file(words));

    let model = load_from(&bytes[..]).unwrap();
    assert_eq!(model.schema().label_names().unwrap(), ["y"]);
    assert_eq!(
        model.decision_function(&array![[3.0]]).unwrap(),
        array![[5.0]]
    );
}

#[test]
fn a_pipeline_around_a_chain_of_a_tree_and_a_linear_link() {
    let pipeline = "0 (2 2 0 0) 1 [0 1 (2 1.0 0.0) (2 2.0 1.0)] (2 1) 1 0";
    let tree = "1 0 (2 3 [(1 0 0.5 1) 0 0] 2 [-3.0 4.0])";
    let linear = "0 (1 1) (1 (1 2 [1 1.5, 2 10.0]) 0.25 0 0 0)";
    let words = format!("0 1 [{pipeline}] (2 2 0 0) 1 2 [{tree}, {linear}] (0 1 0 1 0)");
    let model = load_from(&file(&words)[..]).unwrap();
    let x = array![[2.0, -4.0], [2.5, 2.0]];
    assert_eq!(
        model.decision_function(&x).unwrap(),
        array![[-5.75, -3.0], [13.25, 4.0]]
    );
    assert_eq!(
        model.try_predict(&x).unwrap(),
        array![[false, true], [true, false]]
    );
}

#[test]
fn an_output_code_keeps_its_warnings() {
    let code = "4 [1.0 0.0 0.5 0.0] 1 [2.0] 1 1.0 1 [0] 1 [0 (0 9 0.5)]";
    let bytes = file(&format!("0 0 (1 1 0 0) 5 {code}"));
    let model = load_from(&bytes[..]).unwrap();
    assert_eq!(
        model.decision_function(&array![[3.0]]).unwrap(),
        array![[2.5]]
    );
    assert!(matches!(
        model.warnings()[..],
        [Warning::NotConverged { iterations: 9, .. }]
    ));
    assert_eq!(crate::bytes_of(&model), bytes);
}
