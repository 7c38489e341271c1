//! The self-tuning and selecting presets, as users fit them.

use linfa_multilabel::metrics::Metric;
use linfa_multilabel::transform::Impute;
use linfa_multilabel::*;

use crate::{assert_same, reloaded, text, zoo};

/// Two visits for each patient, with missing features and unknown labels.
fn visits() -> MultiLabelData {
    let row = |row: usize| {
        let (dose, ward) = (row * 7 % 11, ["east", "west", "north"][row % 3]);
        let (rash, cough) = (dose + row % 4 > 7, (dose > 2 && dose < 8) != (row == 9));
        let dose = if row % 13 == 5 {
            "NA".into()
        } else {
            dose.to_string()
        };
        let cough = if row % 7 == 3 {
            "".into()
        } else {
            cough.to_string()
        };
        format!("V{row},P{},{dose},{ward},{rash},{cough}\n", row / 2)
    };
    let rows = String::from_iter((0..60).map(row));
    let options = io::ReadOptions::new().id("visit").groups("patient");
    let file = format!("visit,patient,dose,ward,rash,cough\n{rows}");
    options.label_count(-2).read_from(file.as_bytes()).unwrap()
}

pub(crate) fn models() -> Vec<(&'static str, AnyModel)> {
    let (visits, tickets) = (visits(), text::table(false));
    let short = presets::short_list().control(FeatureControl::new().keep(["ward"]));
    let short = Pipeline::params(short).step(Impute::median());
    let svms = presets::cc().learner(Calibrated::new(LinearSvm::new()));
    let recall = Pipeline::params(svms.inference(Inference::beam(2).draws(3)))
        .step(Impute::mean())
        .rule(DecisionRule::new().miss_at_most(0.3));
    let kernels = presets::cc().learner(Calibrated::new(KernelLogistic::new().landmarks(3)));
    let kernels = kernels.inference(Inference::marginal().draws(3));
    [
        ("auto", presets::auto(Metric::macro_f1()).boxed(), &visits),
        ("short-list", short.boxed(), &visits),
        ("calibrated-svms", recall.boxed(), &visits),
        ("calibrated-kernels", kernels.boxed(), &zoo::table()),
        ("many-labels", presets::many_labels().boxed(), &tickets),
    ]
    .map(|(name, method, data)| (name, method.fit(data).unwrap()))
    .into()
}

#[test]
fn they_load_as_they_were_saved() {
    for (name, model) in models() {
        let numbers = || zoo::queries(12, model.nfeatures()).into();
        let x = text::queries(&model).unwrap_or_else(numbers);
        assert_same(name, &model, &reloaded(&model), &x);
    }
}
