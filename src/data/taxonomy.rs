//! What the user has declared of the labels: which imply which, and which exclude each other.

use std::collections::HashMap;
use std::sync::Arc;

use super::{LabelColumn, LabelStore};
use crate::error::{Error, Named, Result};
use crate::numeric::sorted_set;

/// A hierarchy without cycles, and exclusive groups.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Taxonomy {
    /// By label, ascending.
    pub(super) parents: Vec<Vec<usize>>,
    /// Each is ascending, and has at least two labels, of which a row has at most one.
    pub(super) groups: Vec<Vec<usize>>,
    /// By label.
    groups_of: Vec<Vec<usize>>,
    /// All the labels, each after its parents.
    order: Vec<usize>,
    /// Each label's place in `order`.
    positions: Vec<usize>,
}

impl Taxonomy {
    /// `parents` has a list for each label, and every label in the lists and groups is in range. `None` if it declares nothing.
    pub(crate) fn new(
        parents: Vec<Vec<usize>>,
        groups: Vec<Vec<usize>>,
        names: Option<&[String]>,
    ) -> Result<Option<Arc<Self>>> {
        let nlabels = parents.len();
        let mut taxonomy = Self {
            parents: parents.into_iter().map(sorted_set).collect(),
            groups: groups.into_iter().map(sorted_set).collect(),
            groups_of: vec![Vec::new(); nlabels],
            order: Vec::new(),
            positions: vec![0; nlabels],
        };
        taxonomy.groups.retain(|group| group.len() > 1);
        for (at, group) in taxonomy.groups.iter().enumerate() {
            (group.iter()).for_each(|&label| taxonomy.groups_of[label].push(at));
        }
        taxonomy.order = taxonomy
            .sorted(&Vec::from_iter(0..nlabels))
            .map_err(|cycle| {
                let named = cycle.iter().map(|&it| Named::among(names, it).to_string());
                let cycle = Vec::from_iter(named).join(" is a child of ");
                refusal(format!("the hierarchy has a cycle: {cycle}"))
            })?;
        for (position, &label) in taxonomy.order.iter().enumerate() {
            taxonomy.positions[label] = position;
        }
        let is_empty = taxonomy.groups.is_empty() && taxonomy.links().next().is_none();
        Ok((!is_empty).then(|| Arc::new(taxonomy)))
    }

    pub(crate) fn parents(&self, label: usize) -> &[usize] {
        &self.parents[label]
    }

    pub(crate) fn groups(&self) -> &[Vec<usize>] {
        &self.groups
    }

    /// The other labels of a label's groups.
    pub(crate) fn rivals(&self, label: usize) -> impl Iterator<Item = usize> {
        let members = self.groups_of[label]
            .iter()
            .flat_map(|&at| &self.groups[at]);
        members.copied().filter(move |&other| other != label)
    }

    pub(crate) fn order(&self) -> &[usize] {
        &self.order
    }

    pub(crate) fn positions(&self) -> &[usize] {
        &self.positions
    }

    /// Each `(child, parent)`, from the top down.
    pub(crate) fn links(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        let of = |&child: &usize| self.parents[child].iter().map(move |&it| (child, it));
        self.order.iter().flat_map(of)
    }

    /// `order`, which holds each label once, with every parent moved before its first child.
    pub(crate) fn parents_first(&self, order: &[usize]) -> Vec<usize> {
        self.sorted(order).expect("the hierarchy has no cycle")
    }

    /// The error is a cycle, from a label to itself.
    fn sorted(&self, order: &[usize]) -> Result<Vec<usize>, Vec<usize>> {
        let (mut sorted, mut is_placed) = (Vec::new(), vec![false; order.len()]);
        // How many of its parents each label on the path has visited.
        let mut visited = vec![0; order.len()];
        for &start in order {
            let mut path = Vec::from_iter((!is_placed[start]).then_some(start));
            while let Some(&label) = path.last() {
                let next = self.parents[label].get(visited[label]);
                visited[label] += 1;
                match next {
                    None => {
                        is_placed[label] = true;
                        sorted.extend(path.pop());
                    }
                    Some(&parent) if is_placed[parent] => {}
                    Some(&parent) if visited[parent] > 0 => {
                        let cycle = path.into_iter().skip_while(|&it| it != parent);
                        return Err(cycle.chain([parent]).collect());
                    }
                    Some(&parent) => path.push(parent),
                }
            }
        }
        Ok(sorted)
    }

    /// For data whose first labels are the `kept` ones, of `nlabels`. A label that is left out hands its children to its parents.
    pub(crate) fn select(&self, kept: &[usize], nlabels: usize) -> Option<Arc<Self>> {
        let mut places = vec![None; self.parents.len()];
        (kept.iter().enumerate()).for_each(|(place, &label)| places[label] = Some(place));
        let (mut above, mut parents) = (vec![Vec::new(); places.len()], vec![Vec::new(); nlabels]);
        for &label in &self.order {
            let nearest = self.parents[label].iter().flat_map(|&it| &above[it]);
            let nearest = sorted_set(nearest.copied().collect());
            above[label] = places[label].map_or_else(|| nearest.clone(), |place| vec![place]);
            places[label].inspect(|&place| parents[place] = nearest);
        }
        let group = |group: &Vec<usize>| group.iter().filter_map(|&it| places[it]).collect();
        let groups = self.groups.iter().map(group).collect();
        Self::new(parents, groups, None).expect("leaving labels out makes no cycle")
    }

    /// For the same labels, and further ones that it says nothing of.
    pub(crate) fn widened(&self, nlabels: usize) -> Option<Arc<Self>> {
        self.select(&Vec::from_iter(0..self.parents.len()), nlabels)
    }

    /// The labels, with the parents of each that is present. They may be more than the taxonomy's.
    pub(crate) fn with_parents(&self, labels: &LabelStore) -> Arc<LabelStore> {
        let mut rows =
            Vec::from_iter((0..labels.nlabels()).map(|it| labels.positives(it).to_vec()));
        for (child, parent) in self.links().rev() {
            rows[parent] = sorted_set([&rows[parent][..], &rows[child]].concat());
        }
        let column = |(label, rows): (usize, Vec<usize>)| {
            let mut known = labels.known(label).map(<[bool]>::to_vec);
            (known.iter_mut()).for_each(|known| rows.iter().for_each(|&row| known[row] = true));
            LabelColumn::new(rows, known.map(Arc::from))
        };
        LabelStore::new(
            labels.nrows(),
            rows.into_iter().enumerate().map(column).collect(),
        )
    }

    /// As [`Self::with_parents`], for training labels, which must keep to the groups.
    pub(crate) fn complete(
        &self,
        labels: &LabelStore,
        names: Option<&[String]>,
    ) -> Result<Arc<LabelStore>> {
        let (labels, name) = (self.with_parents(labels), |label| {
            Named::among(names, label)
        });
        for group in &self.groups {
            let mut holders = HashMap::new();
            for &label in group {
                for &row in labels.positives(label) {
                    if let Some(other) = holders.insert(row, label) {
                        let (other, label) = (name(other), name(label));
                        return Err(refusal(format!(
                            "row {row} (from 0) has both {other} and {label}, or their children, which exclude each other"
                        )));
                    }
                }
            }
        }
        Ok(labels)
    }

    /// Refuses a label that implies two of one group.
    pub(super) fn require_possible(&self, names: Option<&[String]>) -> Result<()> {
        for group in &self.groups {
            let mut implied: HashMap<usize, usize> = group.iter().map(|&it| (it, it)).collect();
            for (child, parent) in self.links() {
                if let Some(&member) = implied.get(&parent)
                    && let Some(other) = implied.insert(child, member).filter(|&it| it != member)
                {
                    let [child, member, other] =
                        [child, member, other].map(|it| Named::among(names, it));
                    return Err(refusal(format!(
                        "no row could have {child}, which implies both {member} and {other} of one exclusive group"
                    )));
                }
            }
        }
        Ok(())
    }
}

pub(super) fn refusal(cause: String) -> Error {
    Error::Taxonomy { cause }
}
