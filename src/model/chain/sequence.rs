//! A link for every label, each after its parents: the fitted part of a chain.

use std::sync::{Arc, OnceLock};

use ndarray::{Array1, Array2, ArrayView2};

use super::TermTable;
use super::packed::{PackedLinks, ParentEffects};
use crate::data::{Column, Columns, Features, Schema, distinct};
use crate::error::{Error, Result, quoted, require_count};
use crate::model::{Inputs, KernelMap, KernelModel, Link, LinkStructure, Origin};
use crate::warning::Warning;

#[derive(Clone, Debug)]
pub(crate) struct LinkSequence {
    schema: Schema,
    links: Vec<Link>,
    order: Vec<usize>,
    /// Each label's place in `order`.
    positions: Vec<usize>,
    /// Ascending.
    non_linear_positions: Vec<usize>,
    gives_probabilities: bool,
    packed: Arc<PackedLinks>,
    effects: Arc<ParentEffects>,
    /// If all links that vary read one kernel map: that, and the linear chain on what it gives.
    on_kernel: Option<Arc<(Arc<KernelMap>, Self)>>,
    term_table: Arc<OnceLock<Option<TermTable>>>,
}

impl LinkSequence {
    pub(crate) fn new(mut schema: Schema, mut links: Vec<Link>) -> Result<Self> {
        let order: Vec<usize> = links.iter().map(Link::label).collect();
        require_permutation(&order, &schema)?;
        let positions = positions(&order, links.iter().map(Link::parents), &schema)?;
        let nfeatures = schema.nfeatures();
        (links.iter()).try_for_each(|link| link.require_features(nfeatures))?;
        require_same_names(&links, &schema)?;
        let own = Arc::new(Origin {
            schema: schema.clone(),
            warnings: Vec::new(),
        });
        (links.iter_mut()).for_each(|link| _ = link.origin.get_or_insert_with(|| own.clone()));
        schema.admits_missing = (links.iter())
            .all(|link| link.constant_value().is_some() || link.model().takes_missing_features());
        let is_non_linear = |&position: &usize| links[position].model().as_linear().is_none();
        Ok(Self {
            on_kernel: on_kernel(&schema, &links)?.map(Arc::new),
            non_linear_positions: (0..links.len()).filter(is_non_linear).collect(),
            gives_probabilities: links.iter().all(|link| link.model().gives_probabilities()),
            effects: Arc::new(ParentEffects::new(&links, &positions, nfeatures)),
            packed: Arc::new(PackedLinks::new(&mut links, nfeatures)),
            term_table: Arc::default(),
            schema,
            links,
            order,
            positions,
        })
    }

    pub(crate) fn schema(&self) -> &Schema {
        &self.schema
    }

    pub(crate) fn links(&self) -> &[Link] {
        &self.links
    }

    pub(crate) fn link_of(&self, label: usize) -> &Link {
        &self.links[self.positions[label]]
    }

    pub(crate) fn order(&self) -> &[usize] {
        &self.order
    }

    pub(crate) fn positions(&self) -> &[usize] {
        &self.positions
    }

    pub(crate) fn non_linear_positions(&self) -> &[usize] {
        &self.non_linear_positions
    }

    pub(crate) fn packed(&self) -> &PackedLinks {
        &self.packed
    }

    pub(crate) fn effects(&self) -> &ParentEffects {
        &self.effects
    }

    pub(crate) fn on_kernel(&self) -> Option<&(Arc<KernelMap>, Self)> {
        self.on_kernel.as_deref()
    }

    /// It is made on first use, if the links suit one.
    pub(crate) fn term_table(&self) -> Option<&TermTable> {
        self.term_table
            .get_or_init(|| TermTable::new(&self.schema, &self.links))
            .as_ref()
    }

    pub(crate) fn gives_probabilities(&self) -> bool {
        self.gives_probabilities
    }

    pub(crate) fn reads_labels(&self) -> bool {
        self.links.iter().any(|link| !link.parents().is_empty())
    }

    /// Refuses a chain in which a child of the hierarchy comes before its parent.
    pub(crate) fn require_parents_first(&self) -> Result<()> {
        let mut links = self.schema.taxonomy.iter().flat_map(|it| it.links());
        match links.find(|link| self.positions[link.0] < self.positions[link.1]) {
            Some((child, parent)) if self.reads_labels() => {
                let (child, parent) = (self.schema.label(child), self.schema.label(parent));
                let cause =
                    format!("label {child} comes before {parent}, its parent in the hierarchy");
                Err(Error::InvalidOrder { cause })
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn is_constant(&self, label: usize) -> bool {
        self.link_of(label).constant_value().is_some()
    }

    pub(crate) fn not_a_number(&self, row: usize, label: usize) -> Error {
        Error::nan_score(row, self.schema.label(label))
    }

    /// The scores of the link at `position`, with its parents read from `labels`.
    pub(crate) fn link_scores(
        &self,
        position: usize,
        x: &Features<'_>,
        labels: ArrayView2<'_, bool>,
    ) -> Result<Array1<f64>> {
        let link = &self.links[position];
        let inputs = Inputs::new(x, labels.view(), link.parents());
        let scores = link.model().decision_function(&inputs)?;
        require_count("scores from a link", x.nrows(), scores.len())?;
        Ok(scores)
    }

    /// The weights of the features, with a row per label, if every link is linear.
    pub(crate) fn coefficients(&self) -> Option<Array2<f64>> {
        let nfeatures = self.schema.nfeatures();
        let mut coefficients = Array2::zeros((self.links.len(), nfeatures));
        for link in &self.links {
            let weights = link.model().as_linear()?.stored_weights();
            for (feature, weight) in weights.take_while(|entry| entry.0 < nfeatures) {
                coefficients[[link.label(), feature]] = weight;
            }
        }
        Some(coefficients)
    }

    pub(crate) fn selected_features(&self) -> Vec<usize> {
        let nfeatures = self.schema.nfeatures();
        let mut used = Vec::new();
        for link in &self.links {
            let Some(inputs) = link.model().used_inputs() else {
                return (0..nfeatures).collect();
            };
            let is_full = used.len() + inputs.len() > used.capacity();
            used.extend(inputs.into_iter().filter(|&input| input < nfeatures));
            if is_full {
                used = distinct(used.iter().copied(), nfeatures);
                used.reserve(2 * used.len());
            }
        }
        distinct(used.iter().copied(), nfeatures)
    }

    /// What the learner noticed in the links' training data.
    pub(crate) fn data_warnings(&self) -> Vec<Warning> {
        let origins = self.links.iter().filter_map(|link| link.origin.as_deref());
        let mut warnings = Vec::new();
        for warning in origins.flat_map(|origin| &origin.warnings) {
            if !warnings.contains(warning) {
                warnings.push(warning.clone());
            }
        }
        warnings
    }

    pub(crate) fn link_warnings(&self) -> Vec<Warning> {
        self.links
            .iter()
            .filter_map(|link| link.warning(&self.schema))
            .collect()
    }
}

fn kernel_of(link: &Link) -> Option<&KernelModel> {
    match link.model().structure() {
        LinkStructure::Kernel(kernel) => Some(kernel),
        _ => None,
    }
}

fn on_kernel(schema: &Schema, links: &[Link]) -> Result<Option<(Arc<KernelMap>, LinkSequence)>> {
    let Some(KernelModel { map, .. }) = links.iter().find_map(kernel_of) else {
        return Ok(None);
    };
    let width = map.nlandmarks();
    let linear = |link: &Link| {
        let (label, parents) = (link.label(), link.parents().to_vec());
        if let Some(value) = link.constant_value() {
            return Some(Link::constant(label, parents, width, value));
        }
        let kernel = kernel_of(link).filter(|it| Arc::ptr_eq(&it.map, map))?;
        Some(Link::fitted(label, parents, width, kernel.linear.clone()))
    };
    let Some(links) = links.iter().map(linear).collect() else {
        return Ok(None);
    };
    let schema = Schema::new((width, None), (schema.nlabels, schema.label_names.clone()));
    Ok(Some((map.clone(), LinkSequence::new(schema, links)?)))
}

/// The schema of an ensemble's chains, which admits missing features only if all of them do.
pub(crate) fn strictest_schema<'a>(chains: impl Iterator<Item = &'a LinkSequence>) -> &'a Schema {
    let schemas = chains.map(LinkSequence::schema);
    (schemas.min_by_key(|schema| schema.admits_missing)).expect("an ensemble has a chain")
}

/// Each label's place in `order`, which is a permutation, unless a link's parent is not before it.
pub(crate) fn positions<'a>(
    order: &[usize],
    parents: impl Iterator<Item = &'a [usize]>,
    schema: &Schema,
) -> Result<Vec<usize>> {
    let mut positions = vec![usize::MAX; order.len()];
    for (at, (&label, parents)) in order.iter().zip(parents).enumerate() {
        let is_later = |parent: &&usize| positions.get(**parent).is_none_or(|&place| place > at);
        if let Some(&parent) = parents.iter().find(is_later) {
            let (label, parent) = (schema.label(label), schema.label(parent));
            let cause = format!("label {label} reads label {parent}, which is not before it");
            return Err(Error::InvalidOrder { cause });
        }
        positions[label] = at;
    }
    Ok(positions)
}

pub(crate) fn require_permutation(order: &[usize], schema: &Schema) -> Result<()> {
    let invalid = |cause: String| Err(Error::InvalidOrder { cause });
    let mut seen = vec![false; schema.nlabels()];
    for &label in order {
        match seen.get_mut(label) {
            None => {
                return invalid(format!(
                    "label {label} is out of range for {} labels",
                    seen.len()
                ));
            }
            Some(true) => return invalid(format!("label {} appears twice", schema.label(label))),
            Some(seen) => *seen = true,
        }
    }
    match seen.iter().position(|seen| !seen) {
        Some(label) => invalid(format!("label {} is left out", schema.label(label))),
        None => Ok(()),
    }
}

/// Refuses a link whose data had other names than `schema`, or than an earlier link's where that has
/// none. Labels that the link does not read may differ.
pub(super) fn require_same_names(links: &[Link], schema: &Schema) -> Result<()> {
    let (mut columns, mut labels) = (schema.columns.as_ref(), schema.label_names.as_ref());
    // Links of one fit share their names, so those are compared once.
    let (mut known_columns, mut known_labels) = (None, None);
    for link in links {
        let Some(origin) = &link.origin else { continue };
        let refuse = |cause| Error::Link {
            label: origin.schema.label(link.label()),
            cause: Box::new(cause),
        };
        if let Some(found) = &origin.schema.columns
            && known_columns.replace(Arc::as_ptr(found)) != Some(Arc::as_ptr(found))
        {
            require_same_columns(columns.get_or_insert(found), found).map_err(refuse)?;
        }
        if let Some(found) = &origin.schema.label_names
            && known_labels.is_none_or(|known| !Arc::ptr_eq(known, found))
        {
            let expected = *labels.get_or_insert(found);
            known_labels = (expected == found).then_some(found);
            for &label in link.parents().iter().chain([&link.label()]) {
                if let Some(expected) = expected.get(label).filter(|&it| *it != found[label]) {
                    let names = (quoted(expected), quoted(&found[label]));
                    return Err(refuse(mismatch("label", label, names)));
                }
            }
        }
    }
    Ok(())
}

/// Both code the same number of features.
fn require_same_columns(expected: &Columns, found: &Columns) -> Result<()> {
    if expected == found {
        return Ok(());
    }
    let differs =
        |((a, _), b): &((&Column, usize), &Column)| a.name() != b.name() || !b.is_coded_like(a);
    match expected.with_starts().zip(found.list()).find(differs) {
        Some(((a, start), b)) => Err(mismatch("feature", start, (describe(a), describe(b)))),
        None => Ok(()),
    }
}

fn describe(column: &Column) -> String {
    match column.categories() {
        Some(all) => format!("{} of {}", quoted(column.name()), quoted(&all.join(", "))),
        None if column.is_text() => format!(
            "{} with {} terms of its own",
            quoted(column.name()),
            column.width()
        ),
        None => quoted(column.name()),
    }
}

fn mismatch(what: &'static str, index: usize, (expected, found): (String, String)) -> Error {
    Error::NameMismatch {
        what,
        index,
        expected,
        found,
    }
}
