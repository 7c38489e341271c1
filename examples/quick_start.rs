//! A chain on linfa's `Dataset`.

use std::io::{Write, stdout};

use linfa::prelude::*;
use linfa_multilabel::{MultiLabelModel, metrics, presets};
use ndarray::array;

fn main() -> linfa_multilabel::Result<()> {
    let x = array![[-2.0, 0.5], [-1.0, -1.0], [1.0, 1.5], [2.0, -0.5]];
    let y = array![[true, true], [true, false], [false, true], [false, false]];
    let data = Dataset::new(x, y);

    let model = presets::cc_dp().fit(&data)?;
    let predicted = model.try_predict(&data)?;
    let score = metrics::subset_accuracy(data.targets(), &predicted)?;
    // Unlike `println!`, this does not panic on a closed pipe.
    let _ = writeln!(
        stdout(),
        "order {:?}, subset accuracy {score}",
        model.order()
    );
    Ok(())
}
