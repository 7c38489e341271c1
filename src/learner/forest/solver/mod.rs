//! Growing one extremely randomised tree on binned features.
//!
//! A node copies the bins of the inputs that it drew into one block, a row to a line. All its candidate
//! splits are then scored together, a vector lane each.

mod draw;
mod sample;
mod split;

use draw::InputDraw;
use split::{Split, SplitSearch};

use crate::model::{Node, Tree};
use crate::numeric::{Generator, generator};

pub(super) use sample::{Bins, Sample};

/// A tree over the link's inputs, and what `leaf` makes of each leaf's rows.
pub(super) fn grow<L>(
    sample: &Sample<'_>,
    max_features: Option<usize>,
    min_leaf: usize,
    seed: u64,
    leaf: impl Fn(&[u32]) -> L,
) -> (Tree, Vec<L>) {
    let mut draw = InputDraw::new(sample, max_features);
    let mut search = SplitSearch::new(sample, min_leaf);
    let mut random = generator(seed);
    let (mut rows, mut moved) = (sample.rows.clone(), sample.rows.clone());
    // Each node's place in `rows`.
    let (mut nodes, mut spans) = (vec![Node::Leaf(0)], vec![(0, rows.len())]);
    // Depth first, so that a subtree's rows stay in the cache.
    let mut waiting = vec![0];
    while let Some(node) = waiting.pop() {
        let (start, end) = spans[node];
        let rows = &mut rows[start..end];
        let Some(split) = find_split(&mut draw, &mut search, rows, &mut random) else {
            continue;
        };
        // Every row is written to both sides, since a branch on its side could not be predicted.
        let (mut kept, mut gone) = (0, 0);
        for (at, line) in draw.block.chunks_exact(draw.line).enumerate() {
            (rows[kept], moved[gone]) = (rows[at], rows[at]);
            let goes_right = usize::from(split.goes_right(line[split.place]));
            (kept, gone) = (kept + 1 - goes_right, gone + goes_right);
        }
        rows[kept..].copy_from_slice(&moved[..gone]);
        let (input, threshold) = sample.test(draw.inputs[split.place] as usize, split.bin);
        let left = nodes.len();
        nodes[node] = Node::split(input, threshold, left, split.missing_right);
        nodes.extend([Node::Leaf(0); 2]);
        spans.extend([(start, start + kept), (start + kept, end)]);
        waiting.extend([left, left + 1]);
    }
    let mut leaves = Vec::with_capacity(nodes.len() / 2 + 1);
    for (node, (start, end)) in nodes.iter_mut().zip(spans) {
        if let Node::Leaf(number) = node {
            *number = leaves.len();
            leaves.push(leaf(&rows[start..end]));
        }
    }
    nodes.shrink_to_fit();
    (Tree { nodes }, leaves)
}

fn find_split(
    draw: &mut InputDraw<'_>,
    search: &mut SplitSearch<'_>,
    rows: &[u32],
    random: &mut Generator,
) -> Option<Split> {
    if !search.open(rows) {
        return None;
    }
    draw.first(rows, random);
    let mut split = search.best(draw, random);
    if split.is_none() {
        draw.list_all(rows);
    }
    while split.is_none() && draw.next_listed(rows, random) {
        split = search.best(draw, random);
    }
    split
}
