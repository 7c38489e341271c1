//! Small models that between them use every kind of record.

use linfa_multilabel::baselines::{Decoding, Encoding, MlKnn, OutputCode};
use linfa_multilabel::io::ReadOptions;
use linfa_multilabel::metrics::Metric;
use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::transform::{Impute, Scale, TfIdf};
use linfa_multilabel::validation::Folds;
use linfa_multilabel::*;
use rand::Rng;

use crate::common::generator;
use crate::public;

/// A table with numbers, two kinds of categories, and a label that never occurs. Its six features
/// are not negative.
pub(crate) fn table() -> MultiLabelData {
    let mut random = generator(1);
    let mut text = String::from("wind,größe,sky,warm,sail,swim,read,never\n");
    for _ in 0..24 {
        let [wind, size, sky, warm] = [9u32, 5, 3, 2].map(|end| random.gen_range(0..end));
        let sail = wind + random.gen_range(0..3) > 5;
        let swim = warm == 1 && !sail;
        let read = sky == 2 || (swim && size > 2);
        let (sky, warm) = (
            ["clear", "grey", "black"][sky as usize],
            ["cold", "hot"][warm as usize],
        );
        text += &format!("{wind}.5,{size},{sky},{warm},{sail},{swim},{read},false\n");
    }
    let options = ReadOptions::new().labels(["sail", "swim", "read", "never"]);
    public(options.read_from(text.as_bytes()).unwrap())
}

/// The same rows without names, stored dense or sparse.
pub(crate) fn unnamed(sparse: bool) -> MultiLabelData {
    let table = table();
    let x: FeatureMatrix = match sparse {
        true => table.records().to_sparse().into(),
        false => table.records().to_dense().into(),
    };
    public(MultiLabelData::new(x, table.targets().unwrap()).unwrap())
}

/// Rows of exact eighths, half of them 0.
pub(crate) fn queries(nrows: usize, nfeatures: usize) -> Array2<f64> {
    Array2::from_shape_fn((nrows, nfeatures), |(row, feature)| {
        ((row * 37 + feature * 23 + row * feature * 11) % 48).saturating_sub(20) as f64 / 8.0
    })
}

fn fit(estimator: impl Estimator, data: &MultiLabelData) -> AnyModel {
    estimator.boxed().fit(data).unwrap()
}

pub(crate) fn models() -> Vec<(&'static str, AnyModel)> {
    let (table, dense, sparse) = (table(), unnamed(false), unnamed(true));
    let chain = |inference| presets::cc_logit().inference(inference);
    let ensemble = |inference| {
        EnsembleChain::params(Logistic::new())
            .chains(2)
            .inference(inference)
    };
    let code = |decoding| OutputCode::params(Encoding::Canonical).decoding(decoding);
    let lasso = ClassifierChain::params(ElasticNet::new().penalties(0.12, 0.01));
    let hasty = ClassifierChain::params(Logistic::new().max_iterations(1).tolerance(1e-12));
    let sampled = Inference::f_measure()
        .samples(5)
        .seed(u64::MAX)
        .empty_is_perfect(true);
    let scaled = Pipeline::params(presets::cc_logit())
        .step(Impute::median())
        .step(Scale::standard())
        .rule(
            DecisionRule::new()
                .label_thresholds([0.3, 0.5, 0.7, 0.9])
                .at_least_one(true),
        );
    let weighted = Pipeline::params(presets::br())
        .step(TfIdf::new().sublinear(true).normalize(false))
        .rule(DecisionRule::new().top_k(2));
    let selected = Pipeline::params(presets::cc())
        .step(SelectByModel::new(hasty.clone()))
        .step(SelectByModel::new(FeatureBudget::new(presets::ccnet(), 3)));
    let searched = GridSearch::params(&Grid::new("c", [0.01, 1.0]), |c| {
        Pipeline::params(BinaryRelevance::params(LinearSvm::new().c(c))).step(Scale::max_abs())
    });
    let searched = searched
        .metric(Metric::macro_auc())
        .folds(Folds::stratified(12));
    vec![
        ("relevance", fit(presets::br(), &dense)),
        ("chain", fit(presets::gcc(3), &table)),
        ("chain-sparse-weights", fit(lasso, &table)),
        ("chain-unconverged", fit(hasty, &dense)),
        ("chain-trees", fit(presets::cc_tree(), &table)),
        ("chain-beam", fit(chain(Inference::beam(2)), &dense)),
        (
            "chain-exact",
            fit(chain(Inference::exact().max_nodes(300)), &dense),
        ),
        ("chain-marginal", fit(chain(Inference::marginal()), &dense)),
        ("ensemble", fit(presets::ecc(1).chains(3), &table)),
        (
            "ensemble-soft-vote",
            fit(ensemble(Inference::soft_vote()), &dense),
        ),
        ("ensemble-f-measure", fit(ensemble(sampled), &dense)),
        ("powerset", fit(presets::lp_tree(), &table)),
        (
            "neighbours-dense",
            fit(MlKnn::params().neighbours(3), &dense),
        ),
        (
            "neighbours-sparse",
            fit(MlKnn::params().neighbours(2), &sparse),
        ),
        ("code-exact", fit(code(Decoding::Exact), &dense)),
        ("code-mean-field", fit(code(Decoding::MeanField), &table)),
        ("pipeline-thresholds", fit(scaled, &table)),
        ("pipeline-top-k", fit(weighted, &sparse)),
        ("pipeline-selection", fit(selected, &table)),
        ("search", fit(searched, &table)),
    ]
}
