//! What a default file holds of made-up patients and tickets: no row, cell, secret or rare category.

use std::collections::HashSet;

use linfa_multilabel::io::ReadOptions;
use linfa_multilabel::metrics::Metric;
use linfa_multilabel::ndarray::{Array2, array};
use linfa_multilabel::transform::{Impute, Scale};
use linfa_multilabel::*;
use rand::Rng;

use crate::common::{assert_refused, generator};
use crate::decoded::{File, Map, Node, NonLinear, Points, Region, Term};
use crate::{bytes_of, reloaded};

/// A table, with what no file may tell of it.
struct Private {
    data: MultiLabelData,
    words: Vec<String>,
    numbers: Vec<f64>,
    /// Whose each row is.
    owners: Vec<usize>,
}

fn word(random: &mut impl Rng) -> String {
    (0..9).map(|_| random.gen_range('a'..='z')).collect()
}

/// The ids and birth dates are not declared. One glucose is a slip, and hardly anyone has a troponin.
fn patients() -> Private {
    let (mut random, mut words, mut numbers) = (generator(0), Vec::new(), Vec::new());
    let mut file =
        String::from("patient,born,clinic,weight,glucose,pulse,troponin,diabetes,gout,anaemia\n");
    for row in 0..720 {
        let (id, born) = (
            format!("MRN{}", word(&mut random)),
            format!("19{}-0{}-1{}", 20 + row % 80, 1 + row / 80, row % 7),
        );
        let [weight, mut glucose, pulse, troponin] =
            [(); 4].map(|()| random.gen_range(1.0..9.0_f64));
        let mut noisy = |value: f64| value + random.gen_range(-0.3..0.3);
        let (diabetes, gout) = (
            noisy(glucose) > 6.0,
            noisy((weight - 5.0).hypot(pulse - 5.0)) < 2.5,
        );
        let anaemia = noisy(weight - pulse) > 2.0;
        if row == 77 {
            glucose = 987_654.321_012;
        }
        let clinic = match row % 30 {
            0 => format!(
                "Saint{}",
                [
                    "Aldric",
                    "Brannock",
                    "Cuthwin",
                    "Dunstan",
                    "Eadgyth",
                    "Frideswide"
                ][row / 120]
            ),
            at => ["east", "west", "north"][at % 3].into(),
        };
        let given = if row == 9 { troponin } else { 0.0 };
        let line = format!(
            "{id},{born},{clinic},{weight},{glucose},{pulse},{given},{diabetes},{gout},{anaemia}\n"
        );
        file += &line;
        words.extend(
            [id, born]
                .into_iter()
                .chain(clinic.starts_with("Saint").then_some(clinic)),
        );
        numbers.extend([weight, glucose, pulse, troponin]);
    }
    let data = ReadOptions::new()
        .as_features(["patient"])
        .label_count(-3)
        .read_from(file.as_bytes())
        .unwrap();
    Private {
        data,
        words,
        numbers,
        owners: (0..720).collect(),
    }
}

/// Some are sent eight times, with another id, case or spacing. One card and one address are in many tickets.
fn tickets(options: ReadOptions) -> Private {
    const SHARED: [&str; 2] = ["5105 9273 6648 1937", "quixley.vorbank@zyphmail.example"];
    let (mut random, mut words, mut owners) = (generator(1), Vec::new(), Vec::new());
    let mut file = String::from("ticket,text,tags\n");
    for row in 0..160 {
        let [password, surname] = [(); 2].map(|()| word(&mut random));
        let card = format!(
            "4{}",
            random.gen_range(100_000_000_000_000_u64..999_999_999_999_999)
        );
        let (text, tag) = match row % 4 {
            0 => (
                format!("I cannot log in with my password {password}"),
                "login",
            ),
            1 => (
                format!("Refund the charge to card {card} please"),
                "billing",
            ),
            2 => (
                format!("The parcel for {surname}@post.example is late"),
                "delivery",
            ),
            _ => (
                format!("Mrs {surname} wants a refund to {}", SHARED[row / 4 % 2]),
                "billing",
            ),
        };
        for copy in 0..if row % 11 == 0 { 8 } else { 1 } {
            let text = [
                text.clone(),
                text.to_uppercase(),
                text.replace(' ', &" ".repeat(copy + 1)),
            ];
            file += &format!("T{},{},{tag}\n", word(&mut random), text[copy.min(2)]);
            owners.push(row);
        }
        words.extend([password, surname, card]);
    }
    words.extend(
        SHARED
            .iter()
            .flat_map(|it| it.split([' ', '@', '.']).take(3))
            .map(String::from),
    );
    let data = options.tags("tags").read_from(file.as_bytes()).unwrap();
    Private {
        data,
        words,
        numbers: Vec::new(),
        owners,
    }
}

#[track_caller]
fn assert_tells_nothing(name: &str, file: &[u8], private: &Private) {
    let text = String::from_utf8_lossy(file).to_lowercase();
    for word in &private.words {
        assert!(!text.contains(&word.to_lowercase()), "{name} has {word}");
    }
    let windows: HashSet<&[u8]> = file.windows(8).collect();
    for number in &private.numbers {
        assert!(
            !windows.contains(&number.to_le_bytes()[..]),
            "{name} has {number}"
        );
    }
    assert!(!text.contains("987654"), "{name}");
}

/// Runs of characters that overlap could be joined into a secret.
fn assert_spells_no_secret(name: &str, file: &File, private: &Private) {
    for term in file.terms() {
        if let Term::Words(term) | Term::Characters(term) = term {
            let is_part = term.len() >= 4 && private.words.iter().any(|it| it.contains(&**term));
            assert!(
                !is_part && !term.contains(|it: char| it.is_numeric() || it == '@'),
                "{name} has {term}"
            );
        }
    }
}

fn rank(knots: &[(f64, f64)], value: f64) -> f64 {
    match knots.iter().position(|knot| knot.0 > value) {
        None => knots[knots.len() - 1].1,
        Some(0) => knots[0].1,
        Some(at) => {
            let (low, high) = (knots[at - 1], knots[at]);
            low.1 + (high.1 - low.1) * (value - low.0) / (high.0 - low.0)
        }
    }
}

/// The landmarks that are, but for rounding, a training row that under five owners have.
fn rows_among_landmarks(map: &Map, x: &Array2<f64>, owners: &[usize]) -> usize {
    let mut landmarks = Array2::zeros((map.features.len(), map.nlandmarks));
    match &map.landmarks {
        Points::Dense(cells) => landmarks.as_slice_mut().unwrap().copy_from_slice(cells),
        Points::Sparse(rows) => (rows.iter().enumerate())
            .for_each(|(at, row)| row.iter().for_each(|cell| landmarks[[at, cell.0]] = cell.1)),
    }
    let ranks = Array2::from_shape_fn((x.nrows(), map.features.len()), |(row, at)| {
        rank(&map.knots[at], x[[row, map.features[at]]])
    });
    let is_row = |landmark: &ndarray::ArrayView1<'_, f64>| {
        let is_at = |&row: &usize| {
            (ranks.row(row).iter().zip(landmark)).all(|(a, b)| (a - b).abs() < 0.002)
        };
        let owners: HashSet<usize> = (0..x.nrows())
            .filter(is_at)
            .map(|row| owners[row])
            .collect();
        (1..5).contains(&owners.len())
    };
    landmarks.columns().into_iter().filter(is_row).count()
}

fn assert_leaves_have_five_owners(
    name: &str,
    nodes: &[Node],
    parents: &[usize],
    x: &Array2<f64>,
    private: &Private,
) {
    let y = private.data.targets().unwrap();
    let inputs = |row| {
        Vec::from_iter(
            x.row(row)
                .iter()
                .copied()
                .chain(parents.iter().map(|&it| y[[row, it]].into())),
        )
    };
    for region in Region::of_leaves(nodes, x.ncols() + parents.len()) {
        let inside = (0..x.nrows()).filter(|&row| region.holds(&inputs(row)));
        let owners: HashSet<usize> = inside.map(|row| private.owners[row]).collect();
        assert!(owners.len() >= 5, "{name}");
    }
}

/// Gives the presets that are refused.
fn check_every_preset(private: &Private) -> Vec<&'static str> {
    let mut refused = Vec::new();
    for name in presets::names() {
        let model = presets::by_name(name, 0)
            .unwrap()
            .fit(&private.data)
            .unwrap();
        let mut bytes = Vec::new();
        if let Err(error) = save_to(&model, &mut bytes) {
            assert!(
                matches!(error, Error::PrivateData { .. }) && bytes.is_empty(),
                "{name}: {error}"
            );
            refused.push(name);
            continue;
        }
        assert_tells_nothing(name, &bytes, private);
        let file = File::parse(&bytes);
        assert_spells_no_secret(name, &file, private);
        let x = model.schema().admit(&private.data).unwrap().to_dense();
        for ((_, parents, _), link) in file.non_linear_links() {
            match link {
                NonLinear::Kernel(Some(map), _) => {
                    assert_eq!(rows_among_landmarks(map, &x, &private.owners), 0)
                }
                NonLinear::Tree(nodes, _) => {
                    assert_leaves_have_five_owners(name, nodes, parents, &x, private)
                }
                _ => {}
            }
        }
        (file.powerset_tree().iter())
            .for_each(|nodes| assert_leaves_have_five_owners(name, nodes, &[], &x, private));
        assert_eq!(
            load_from(&bytes[..])
                .unwrap()
                .try_predict(&private.data)
                .unwrap(),
            model.try_predict(&private.data).unwrap()
        );
    }
    refused
}

#[test]
fn no_preset_gives_away_a_patient() {
    assert_eq!(check_every_preset(&patients()), ["ml-knn"]);
}

#[test]
fn no_preset_gives_away_a_ticket() {
    let declared = ReadOptions::new().id("ticket").text(["text"]);
    for options in [
        declared,
        ReadOptions::new().text(["text"]),
        ReadOptions::new(),
    ] {
        let refused = check_every_preset(&tickets(options));
        assert!(
            refused.contains(&"ml-knn")
                && refused
                    .iter()
                    .all(|it| it.ends_with("-tree") || *it == "ml-knn"),
            "{refused:?}"
        );
    }
}

#[test]
fn the_checks_find_what_a_min_support_of_1_lets_in() {
    let (patients, params) = (patients(), BinaryRelevance::params(KernelLogistic::new()));
    let rows = [5, 1].map(|min_support| {
        let data = patients.data.clone().with_min_support(min_support).unwrap();
        let model = params.fit(&data).unwrap();
        let (bytes, x) = (
            bytes_of(&model),
            model.schema().admit(&data).unwrap().to_dense(),
        );
        let has_id = String::from_utf8_lossy(&bytes).contains(&patients.words[0]);
        let has_cell = bytes
            .windows(8)
            .any(|it| it == 987_654.321_012_f64.to_le_bytes());
        let file = File::parse(&bytes);
        let NonLinear::Kernel(Some(map), _) = file.non_linear_links()[0].1 else {
            unreachable!()
        };
        (
            has_id,
            has_cell,
            rows_among_landmarks(map, &x, &patients.owners),
        )
    });
    assert_eq!(rows, [(false, false, 0), (true, true, 720)]);

    let tickets = tickets(ReadOptions::new().id("ticket").text(["text"]));
    let model = presets::br()
        .fit(&tickets.data.with_min_support(1).unwrap())
        .unwrap();
    assert!(String::from_utf8_lossy(&bytes_of(&model)).contains(&tickets.words[0]));
}

#[test]
fn steps_shares_and_reports_tell_nothing_either() {
    let (private, folder) = (patients(), tempfile::tempdir().unwrap());
    let odd = private.data.select_rows(&Vec::from_iter(1..720)).unwrap();
    for fill in [Impute::mean(), Impute::median(), Impute::most_frequent()] {
        let steps = Pipeline::params(presets::pcc())
            .step(fill)
            .step(Scale::max_abs());
        assert_tells_nothing("steps", &bytes_of(&steps.fit(&odd).unwrap()), &private);
    }
    let path = folder.path().join("share");
    Shard::new(0, 2)
        .unwrap()
        .fit(&presets::cc(), &odd)
        .unwrap()
        .save(&path)
        .unwrap();
    assert_tells_nothing("share", &std::fs::read(path).unwrap(), &private);

    let model = presets::pcc().fit(&odd).unwrap();
    assert!(matches!(
        model.warnings()[0],
        Warning::ExtremeValue { row: 77, .. }
    ));
    assert!(
        matches!(&reloaded(&model).warnings()[0], Warning::Outlier { feature, .. } if feature.name.as_deref() == Some("glucose"))
    );
    #[cfg(feature = "plot")]
    {
        let held_out = validation::evaluate(&model, &odd).unwrap();
        let page = plot::HtmlReport::new("")
            .method("pcc", &model, &odd, &held_out)
            .unwrap()
            .to_string();
        assert_tells_nothing("report", page.as_bytes(), &private);
        assert!(!page.contains("row 77") && page.matches("<td>pulse").count() > 1);
        // The list of selected features names it. No table gives it a figure.
        let listed = page.replace("<td>troponin</td>\n<td>yes</td>\n<td>-</td>", "");
        assert!(!listed.contains("<td>troponin"));
    }
}

#[test]
fn a_hashed_secret_has_no_bucket() {
    let private = tickets(ReadOptions::new().id("ticket").text(["text"]));
    let params = Pipeline::params(presets::br()).vectoriser(Vectoriser::words().hashing(30));
    let file = File::parse(&bytes_of(&params.fit(&private.data).unwrap()));
    let has = |word: &str| {
        let key = (xxhash_rust::xxh3::xxh3_64(word.as_bytes()) >> 34) as u32;
        file.terms()
            .any(|term| matches!(term, Term::Bucket(bucket) if *bucket == key))
    };
    assert!(has("refund") && !private.words.iter().any(|word| has(word)));

    // Rare words that collide are no commoner.
    let texts = Vec::from_iter((0..200).map(|row| format!("hello {}", word(&mut generator(row)))));
    let data = MultiLabelData::from_tags(texts, (0..200).map(|row| [["a", "b"][row % 2]])).unwrap();
    assert_eq!(
        params
            .vectoriser(Vectoriser::words().hashing(3))
            .fit(&data)
            .unwrap()
            .nfeatures(),
        1
    );
}

fn terms(data: &dyn AsTrainingSet) -> Vec<String> {
    let data = data
        .as_training_set()
        .unwrap()
        .vectorise(&Vectoriser::words())
        .unwrap();
    data.schema().feature_names().unwrap().to_vec()
}

#[test]
fn a_term_needs_five_texts_of_five_groups_whatever_their_weight() {
    let text = |row: usize| {
        format!(
            "hello n{row} {}",
            ["five", "five", "four", ""][(row / 3).min(3)].repeat(usize::from(row != 5))
        )
    };
    let mut texts = Vec::from_iter((0..30).map(text));
    texts[20] += "four";
    let data = MultiLabelData::from_tags(texts, (0..30).map(|row| [["a", "b"][row % 2]])).unwrap();
    assert_eq!(terms(&data), ["text:hello", "text:five"]);
    assert_eq!(
        terms(&data.clone().with_weights([9.0; 30]).unwrap()),
        terms(&data)
    );
    assert_eq!(terms(&data.clone().with_min_support(4).unwrap()).len(), 3);
    assert_eq!(
        terms(
            &data
                .clone()
                .with_groups((0..30).map(|row| row.max(1)))
                .unwrap()
        ),
        ["text:hello"]
    );
    assert_eq!(
        terms(&data.with_ids((0..30).map(|row| row.max(1))).unwrap()),
        ["text:hello"]
    );
}

fn wards(counts: &[(&str, usize)]) -> MultiLabelData {
    let rows = counts.iter().flat_map(|&(ward, count)| {
        (0..count).map(move |row| format!("{ward},{}\n", row % 4 > 0 && ward < "f"))
    });
    ReadOptions::new()
        .label_count(-1)
        .read_from(format!("ward,rash\n{}", String::from_iter(rows)).as_bytes())
        .unwrap()
}

#[test]
fn rare_categories_are_one_by_every_route() {
    let data = wards(&[("west", 30), ("north", 5), ("a", 4), ("b", 4), ("c", 4)]);
    let model = reloaded(&presets::br_tuned().fit(&data).unwrap());
    assert_eq!(
        model.schema().feature_names().unwrap(),
        ["ward=north", "ward=west", "ward=(rare)"]
    );

    let (file, tagger) = ("ward\na\nc\nnew\nwest\nnorth", Tagger::new(model.clone()));
    let like = ReadOptions::new()
        .like(model.schema())
        .read_from(file.as_bytes())
        .unwrap();
    let alone = ReadOptions::new()
        .unlabelled(true)
        .read_from(file.as_bytes())
        .unwrap();
    let risks = model
        .probabilities(&array![
            [0.0, 0.0, 1.0],
            [0.0, 0.0, 1.0],
            [0.0, 0.0, 1.0],
            [0.0, 1.0, 0.0],
            [1.0, 0.0, 0.0]
        ])
        .unwrap();
    assert!(risks[[0, 0]] > 0.5 && risks[[3, 0]] < 0.1);
    assert_eq!(model.probabilities(&like).unwrap(), risks);
    assert_eq!(model.probabilities(&alone).unwrap(), risks);
    assert_eq!(
        tagger.top(["b"], 1).unwrap()[0].probability,
        Some(risks[[0, 0]])
    );
    assert!(
        tagger.top(["NA"], 1).is_err(),
        "a missing cell is no rare category"
    );
}

#[test]
fn a_rare_pool_joins_the_commonest_and_declared_categories_stay() {
    let data = wards(&[("east", 10), ("west", 30), ("a", 1), ("b", 3)]);
    let model = reloaded(&presets::br().fit(&data).unwrap());
    assert_eq!(
        model.schema().columns().unwrap()[0].categories().unwrap(),
        ["east", "west"]
    );
    assert_eq!(model.schema().admit(&data).unwrap().to_dense().sum(), 34.0);

    let rows = String::from_iter(
        (0..30).map(|row| format!("{},{}\n", row % 2, ["a", "b", "c"][row.min(2)])),
    );
    let arff =
        format!("@relation '-C 1'\n@attribute y {{0,1}}\n@attribute x {{a,b,c,d}}\n@data\n{rows}");
    let data = ReadOptions::new().read_from(arff.as_bytes()).unwrap();
    assert_eq!(reloaded(&presets::br().fit(&data).unwrap()).nfeatures(), 4);
}

#[test]
fn the_copies_of_a_row_share_no_category() {
    let row = |row: usize| {
        format!(
            "{},{},{},{}\n",
            row * 7 % 61,
            row * 11 % 53,
            ["solo", "east", "west"][(row + 1).min(2 + row % 2) - 1],
            row % 2
        )
    };
    let file = format!(
        "age,dose,ward,rash\n{}{}",
        row(0).repeat(8),
        String::from_iter((1..50).map(row))
    );
    let data = ReadOptions::new()
        .label_count(-1)
        .read_from(file.as_bytes())
        .unwrap();
    let model = presets::br().fit(&data).unwrap();
    assert_eq!(
        model.schema().columns().unwrap()[2].categories().unwrap(),
        ["east", "west"]
    );
}

#[test]
fn what_cannot_meet_the_rule_predicts_but_is_not_written() {
    let toy = MultiLabelData::new(
        array![[-2.0], [-1.0], [1.0], [2.0]],
        &array![[0], [0], [1], [1]],
    )
    .unwrap();
    let few = synthetic::ChainData::new(12, 3, 2).generate().unwrap();
    let many = synthetic::ChainData::new(200, 3, 2).generate().unwrap();
    let texts = MultiLabelData::from_tags(
        ["late parcel", "wrong bill"].repeat(4),
        [["post"], ["pay"]].repeat(4),
    )
    .unwrap();
    let repeated = texts.select_rows(&[0, 1].repeat(30)).unwrap();
    let tickets = tickets(ReadOptions::new().id("ticket").text(["text"])).data;
    let trees = ExtraTrees::new().trees(5).min_leaf(25);
    let every_term = Pipeline::params(presets::br()).vectoriser(Vectoriser::words().min_rows(1));
    let blend = Blend::params()
        .member(1.0, presets::pcc())
        .member(1.0, Pipeline::params(presets::ml_knn()));
    let auto = presets::auto(Metric::micro_f1());
    for (method, data, holds) in [
        (presets::cc().boxed(), &toy, "only a few rows"),
        (
            presets::cc().boxed(),
            &many
                .clone()
                .with_groups((0..200).map(|row| row % 4))
                .unwrap(),
            "only a few rows",
        ),
        (auto.clone().boxed(), &texts, "rare terms of column `text`"),
        (presets::br().boxed(), &repeated, "rare terms"),
        (every_term.boxed(), &tickets, "rare terms"),
        (
            auto.boxed(),
            &wards(&[("east", 6), ("west", 3)]),
            "rare categories of column `ward`",
        ),
        (
            presets::cc().learner(KernelLogistic::new()).boxed(),
            &few,
            "landmarks",
        ),
        (blend.boxed(), &many, "its training rows"),
        (presets::lp_tree().boxed(), &few, "small leaves"),
        (
            presets::cc()
                .learner(Calibrated::new(DecisionTree::new()))
                .boxed(),
            &few,
            "small leaves",
        ),
        (
            presets::cc().learner(trees.clone()).boxed(),
            &many,
            "a forest",
        ),
        (LabelForest::params(trees).boxed(), &many, "a forest"),
    ] {
        let model = method.fit(data).unwrap();
        let predicted = model.try_predict(data).unwrap();
        assert!(
            metrics::micro_f1(data.targets().unwrap(), &predicted).unwrap() > 0.5,
            "{holds}"
        );
        assert_refused(save_to(&model, Vec::new()), holds);
        assert_refused(save_to(&model, Vec::new()), "`min_support` 1");
        let public = data.clone().with_min_support(1).unwrap();
        reloaded(&method.fit(&public).unwrap());
    }

    let folder = tempfile::tempdir().unwrap();
    let share = Shard::new(1, 1)
        .unwrap()
        .fit(&presets::cc(), &texts)
        .unwrap();
    assert_refused(share.save(folder.path().join("share")), "rare terms");
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    let joined = Share::join([share]).unwrap();
    assert_refused(save_to(&joined, Vec::new()), "rare terms");
    #[cfg(feature = "plot")]
    {
        let held_out = validation::evaluate(&joined, &texts).unwrap();
        assert_refused(
            plot::HtmlReport::new("").method("cc", &joined, &texts, &held_out),
            "rare terms",
        );
    }

    assert_refused(toy.with_min_support(0), "min_support");
    let coded = tickets
        .as_training_set()
        .unwrap()
        .vectorise(&Vectoriser::words())
        .unwrap();
    assert_refused(coded.with_min_support(9), "before the data is vectorised");
}

#[test]
fn texts_that_differ_only_in_their_secrets_are_not_copies() {
    let text = |row: usize| {
        format!(
            "{} {}",
            ["late parcel", "wrong bill"][row % 2],
            word(&mut generator(row as u64))
        )
    };
    let data = MultiLabelData::from_tags(
        Vec::from_iter((0..30).map(text)),
        [["post"], ["pay"]].repeat(15),
    )
    .unwrap();
    let params = Pipeline::params(presets::br_tree()).vectoriser(Vectoriser::words());
    let model = reloaded(&params.fit(&data).unwrap());
    assert_eq!(
        (model.nfeatures(), &model.try_predict(&data).unwrap()),
        (4, data.targets().unwrap())
    );
}
