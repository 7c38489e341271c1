//! Criterion benchmarks of fitting and predicting, on synthetic data.

use criterion::{Criterion, criterion_main};
use linfa_multilabel::synthetic::ChainData;
use linfa_multilabel::{MultiLabelModel, presets};

fn benchmarks() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let shapes = [
        ("dense", ChainData::new(2000, 100, 10)),
        ("sparse", ChainData::new(2000, 2000, 10).density(0.01)),
    ];
    for (shape, generator) in shapes {
        let data = generator.generate().expect("the shape is valid");
        let mut group = criterion.benchmark_group(shape);
        for name in ["cc", "cc-greedy", "cc-dp", "ccnet", "pcc"] {
            let method = presets::by_name(name, 0).expect("the preset exists");
            group.bench_function(format!("fit {name}"), |bench| {
                bench.iter(|| method.fit(&data))
            });
        }
        let row = data.select_rows(&[0]).expect("there is a row");
        for (name, preset) in [("cc", presets::cc()), ("pcc", presets::pcc())] {
            let model = preset.fit(&data).expect("the fit succeeds");
            group.bench_function(format!("predict {name}, all rows"), |bench| {
                bench.iter(|| model.try_predict(&data))
            });
            group.bench_function(format!("predict {name}, one row"), |bench| {
                bench.iter(|| model.try_predict(&row))
            });
        }
        group.finish();
    }
}

criterion_main!(benchmarks);
