//! From raw text to a saved tagger and its predictions.
//!
//! Run it with `cargo run --release --example text_tagger`, and add a path to keep the model
//! there. The support tickets below were written and labelled by a language model.

#[macro_use]
#[path = "common/output.rs"]
mod output;

use std::error::Error;
use std::path::PathBuf;

use linfa_multilabel::metrics::{Metric, ZeroDivision};
use linfa_multilabel::ndarray::{Array2, aview1};
use linfa_multilabel::transform::TfIdf;
use linfa_multilabel::validation::{Folds, cross_validate};
use linfa_multilabel::{
    ClassifierChain, DecisionRule, FeatureMatrix, Grid, GridSearch, LinearSvm, MultiLabelData,
    MultiLabelModel, Pipeline,
};
use linfa_preprocessing::CountVectorizer;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TAGS: [&str; 4] = ["billing", "delivery", "login", "bug"];

#[rustfmt::skip]
const TICKETS: &[(&str, &str)] = &[
    ("billing", "I was charged twice for one order"),
    ("billing", "Please send the invoice for March"),
    ("billing", "My card was charged the wrong amount"),
    ("billing", "When will the refund reach my card?"),
    ("billing", "The invoice shows the wrong tax amount"),
    ("billing", "I cancelled but the payment was still taken, refund it"),
    ("billing", "Can I change the card used for payment?"),
    ("billing", "Why was I charged a fee that is not on the invoice?"),
    ("delivery", "My parcel has not arrived"),
    ("delivery", "The courier left the parcel at the wrong address"),
    ("delivery", "Tracking says delivered but nothing arrived"),
    ("delivery", "Can the courier come on Friday instead?"),
    ("delivery", "The parcel is a week late"),
    ("delivery", "Please ship to my new address"),
    ("delivery", "Tracking has not moved since Monday, is it late?"),
    ("delivery", "The box arrived crushed by the courier"),
    ("login", "I forgot my password"),
    ("login", "My account is locked after three attempts"),
    ("login", "I cannot sign in on my new phone"),
    ("login", "How do I reset the password of my account?"),
    ("login", "The code to sign in never comes"),
    ("login", "Someone changed my password and I am locked out"),
    ("login", "Please reset my sign in code"),
    ("bug", "The app crashes when I open the search"),
    ("bug", "I get a blank screen after the update"),
    ("bug", "The page freezes and shows an error"),
    ("bug", "Since the update the app freezes at start"),
    ("bug", "An error appears when I press the save button"),
    ("bug", "The back button crashes the page"),
    ("billing delivery", "The parcel never arrived and I want a refund"),
    ("billing delivery", "I was charged for express but the courier was late"),
    ("billing delivery", "The invoice and the parcel both have my old address"),
    ("billing bug", "The payment page crashes but my card was charged"),
    ("billing bug", "I get an error when I download the invoice"),
    ("billing bug", "The refund button gives a blank screen"),
    ("billing login", "I am locked out of my account and still being charged"),
    ("billing login", "I cannot sign in to update my payment card"),
    ("delivery bug", "The tracking page shows an error"),
    ("delivery bug", "The app crashes when I edit the address of a parcel"),
    ("delivery login", "I forgot my password and need the tracking number"),
    ("login bug", "The password reset page is blank"),
    ("login bug", "The app freezes when I sign in"),
];

const NEW_TICKETS: [&str; 4] = [
    "Where is my parcel? Tracking shows nothing",
    "Locked out, and the reset code does not work",
    "The app crashes on the invoice screen",
    "The courier lost it, so please refund my card",
];

/// Word counts, each column named by its word. A vectorizer orders its vocabulary differently on
/// every run, so it is the names that keep the columns and the model together.
fn count_words(vectorizer: &CountVectorizer, texts: &[&str]) -> Result<FeatureMatrix> {
    let counts = vectorizer.transform(&aview1(texts))?;
    Ok(FeatureMatrix::from(counts).with_names(vectorizer.vocabulary())?)
}

fn training_data() -> Result<MultiLabelData> {
    let (tags, texts): (Vec<&str>, Vec<&str>) = TICKETS.iter().copied().unzip();
    let vectorizer = CountVectorizer::params().fit(&aview1(&texts))?;
    let labels = Array2::from_shape_fn((tags.len(), TAGS.len()), |(row, tag)| {
        tags[row].split(' ').any(|given| given == TAGS[tag])
    });
    let data = MultiLabelData::new(count_words(&vectorizer, &texts)?, &labels)?;
    Ok(data.with_label_names(TAGS)?)
}

fn train() -> Result<GridSearch> {
    let data = training_data()?;
    let search = GridSearch::params(&Grid::new("c", [0.1, 1.0, 10.0]), |c| {
        Pipeline::params(ClassifierChain::params(LinearSvm::new().c(c)))
            .step(TfIdf::new().sublinear(true))
            .rule(
                DecisionRule::new()
                    .tune_threshold(Metric::example_f1())
                    .at_least_one(true),
            )
    });

    let checked = cross_validate(&search, &data, &Folds::default(), &[Metric::example_f1()])?;
    let report = checked.out_of_fold().report(ZeroDivision::Zero);
    say!("On tickets held out from both fitting and tuning:\n\n{report}\n")?;

    let tagger = search.fit(&data)?;
    say!("The search on all tickets:\n\n{tagger}\n")?;
    Ok(tagger)
}

/// Needs nothing but the model, which holds the vocabulary and the tags' names.
fn tag(tagger: &dyn MultiLabelModel, texts: &[&str]) -> Result<()> {
    let words = tagger.schema().feature_names().ok_or("no vocabulary")?;
    let tags = tagger.schema().label_names().ok_or("no tag names")?;
    let vectorizer = CountVectorizer::params().fit_vocabulary(words)?;
    let predicted = tagger.try_predict(&count_words(&vectorizer, texts)?)?;
    for (text, row) in texts.iter().zip(predicted.rows()) {
        let chosen = tags.iter().zip(row).filter(|(_, on)| **on);
        let chosen: Vec<&str> = chosen.map(|(tag, _)| tag.as_str()).collect();
        say!("{:<18} {text}", chosen.join(", "))?;
    }
    Ok(())
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let given = std::env::args_os().nth(1);
    let path = given.map_or(folder.path().join("tagger.model"), PathBuf::from);
    linfa_multilabel::save(&train()?, &path)?;

    say!("New tickets, tagged by the saved model:\n")?;
    tag(&linfa_multilabel::load(&path)?, &NEW_TICKETS)
}
