use linfa_multilabel::transform::{Impute, Scale};

use crate::*;

fn tickets(topics: &[&str], seed: u64) -> MultiLabelData {
    let file = table("text,size,tags", 300, seed, |_, random| {
        let ((text, tags), size) = (ticket(topics, random), random.gen_range(0.0..1.0));
        format!(
            "{text},{size},{tags}{}",
            if size > 0.7 { "|large" } else { "" }
        )
    });
    read(&tagged().text(["text"]), file)
}

#[test]
fn the_vocabulary_grows_and_old_labels_keep_their_scores() -> Result<()> {
    let topics = ["parcel", "invoice", "quux", "jazzy"];
    let scaled = Pipeline::params(presets::br())
        .step(Impute::mean())
        .step(Scale::standard());
    let boosted = ClassifierChain::params(BoostedTrees::new().trees(20));
    for method in [
        presets::many_labels().boxed(),
        scaled.boxed(),
        boosted.boxed(),
    ] {
        let mut model = method.fit(&tickets(&topics[..2], 0))?;
        for count in [3, 4] {
            let share = Shard::new(1, 1)?
                .adding_to(model.clone())
                .fit(&method, &tickets(&topics[..count], 1))?;
            let (grown, test) = (
                reloaded(&Share::join([share])?),
                tickets(&topics[..count], 2),
            );
            let (old, new) = (
                model.decision_function(&test)?,
                grown.decision_function(&test)?,
            );
            assert!(
                (old - new.slice(ndarray::s![.., ..count]))
                    .iter()
                    .all(|it| it.abs() < 1e-12)
            );
            let report = validation::evaluate(&grown, &test)?.report(Default::default());
            assert!(report.labels()[count].f1 > Some(0.95), "{report}");
            model = grown;
        }
    }
    Ok(())
}

#[test]
fn shares_that_add_to_different_models_are_not_joined() -> Result<()> {
    let (old, new) = (tickets(&["parcel"], 0), tickets(&["parcel", "invoice"], 1));
    let share = |number, c| {
        let base = BinaryRelevance::params(LinearSvm::new().c(c)).fit(&old)?;
        Shard::new(number, 2)?
            .adding_to(base)
            .fit(&presets::br(), &new)
    };
    Share::join([share(0, 1.0)?, share(1, 1.0)?])?;
    assert_refused(
        Share::join([share(0, 1.0)?, share(1, 0.1)?]),
        "not of the same fit",
    );
    Ok(())
}
