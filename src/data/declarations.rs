//! Declaring a data set's hierarchy and exclusive groups, by the labels' names.

use std::collections::HashMap;

use super::MultiLabelData;
use super::coding::spelling::Spellings;
use super::taxonomy::{Taxonomy, refusal};
use crate::error::{Result, quoted};
use crate::numeric::sorted_set;

/// Finds labels by their names in any case, or by their numbers if they have no names.
pub(crate) struct LabelFinder<'a> {
    exact: HashMap<String, usize>,
    spellings: Spellings,
    data: &'a MultiLabelData,
}

impl<'a> LabelFinder<'a> {
    pub(crate) fn new(data: &'a MultiLabelData) -> Self {
        let numbers = || Vec::from_iter((0..data.nlabels()).map(|it| it.to_string()));
        let names = data.label_names().map_or_else(numbers, <[_]>::to_vec);
        Self {
            spellings: Spellings::new(&names),
            exact: names.into_iter().zip(0..).collect(),
            data,
        }
    }

    pub(crate) fn find(&self, name: &str) -> Result<usize> {
        let found = (self.exact.get(name).copied()).or_else(|| self.spellings.find(name.trim()));
        found.ok_or_else(|| {
            refusal(format!(
                "{} is none of the data's {} labels: correct it, or add it with a tag list",
                quoted(name),
                self.data.nlabels()
            ))
        })
    }
}

impl MultiLabelData {
    /// Declares `(child, parent)` pairs of labels, by name. A child implies its parents, of which it may have several.
    ///
    /// Each row gets the parents of its labels. A model of this data keeps the hierarchy: under any rule it predicts no
    /// child without its parents, and gives no child a higher score or probability than theirs.
    ///
    /// ```
    /// use linfa_multilabel::{MultiLabelData, MultiLabelModel, ndarray::array, presets};
    ///
    /// let data = MultiLabelData::from_tags(array![[0.0], [1.0], [5.0]], [["cat"], ["animal"], ["stone"]])?
    ///     .with_hierarchy([("cat", "animal")])?
    ///     .with_exclusive(["animal", "stone"])?;
    /// assert_eq!(data.targets()?.row(0).to_vec(), [true, true, false]);
    ///
    /// let likely = presets::pcc().fit(&data)?.probabilities(&array![[-3.0]])?;
    /// assert!(likely[[0, 1]] <= likely[[0, 0]]);
    /// # Ok::<(), linfa_multilabel::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Taxonomy`](crate::Error::Taxonomy) if a name is no label, the pairs make a cycle, or they contradict an exclusive group.
    #[doc(alias = "hierarchy", alias = "taxonomy")]
    pub fn with_hierarchy(
        self,
        pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<Self> {
        let (finder, mut links) = (LabelFinder::new(&self), Vec::new());
        for (child, parent) in pairs {
            links.push((finder.find(child.as_ref())?, finder.find(parent.as_ref())?));
        }
        self.declaring(&links, Vec::new())
    }

    /// Declares that a row has at most one of these labels. Call it once for each such group.
    ///
    /// A model of this data predicts at most one of them, and their probabilities add up to at most 1.
    ///
    /// # Errors
    /// [`Error::Taxonomy`](crate::Error::Taxonomy) if a name is no label, there are fewer than two, or a row or a label's parents have two of them.
    #[doc(alias = "exclusive")]
    pub fn with_exclusive(self, labels: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let finder = LabelFinder::new(&self);
        let group = labels.into_iter().map(|name| finder.find(name.as_ref()));
        let group = sorted_set(group.collect::<Result<_>>()?);
        if group.len() < 2 {
            return Err(refusal(
                "an exclusive group needs two different labels".into(),
            ));
        }
        self.declaring(&[], group)
    }

    /// Adds `(child, parent)` links and a group to what has been declared.
    pub(crate) fn declaring(mut self, links: &[(usize, usize)], group: Vec<usize>) -> Result<Self> {
        let (mut parents, mut groups) = match &self.taxonomy {
            Some(known) => (known.parents.clone(), known.groups.clone()),
            None => (vec![Vec::new(); self.nlabels()], Vec::new()),
        };
        (links.iter()).for_each(|&(child, parent)| parents[child].push(parent));
        groups.extend((!groups.contains(&group)).then_some(group));
        self.taxonomy = Taxonomy::new(parents, groups, self.label_names())?;
        if let Some(taxonomy) = &self.taxonomy {
            taxonomy.require_possible(self.label_names())?;
            self.labels = taxonomy.complete(&self.labels, self.label_names())?;
        }
        Ok(self)
    }
}
