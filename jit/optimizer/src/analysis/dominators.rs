//! Dominators, by Lengauer and Tarjan's algorithm with path compression. The iterative algorithms
//! are shorter, but take quadratic time on a long chain of branches.

use super::Cfg;
use crate::arena::Span;
use crate::mir::Block;

const NONE: u32 = u32::MAX;

/// A block. Others are named by the order in which they were discovered.
#[derive(Clone, Copy)]
struct Vertex {
    block: Block,
    parent: u32,
    semidominator: u32,
    dominator: u32,
    /// Its ancestor in the forest of the vertices that are done.
    ancestor: u32,
    /// The vertex of least semidominator on the way there.
    best: u32,
    /// The first vertex whose semidominator this is, and the next with the same one as this.
    bucket: u32,
    next_in_bucket: u32,
}

#[derive(Default)]
pub struct Search {
    vertices: Vec<Vertex>,
    path: Vec<usize>,
}

impl Search {
    pub fn clear(&mut self) {
        self.vertices.clear();
    }

    pub fn discover(&mut self, block: Block, parent: u32) -> u32 {
        let own = self.vertices.len() as u32;
        self.vertices.push(Vertex {
            block,
            parent,
            semidominator: own,
            dominator: 0,
            ancestor: NONE,
            best: own,
            bucket: NONE,
            next_in_bucket: NONE,
        });
        own
    }

    fn semidominator(&self, vertex: u32) -> u32 {
        self.vertices[vertex as usize].semidominator
    }

    /// The vertex of least semidominator between this one and the root of its tree.
    fn best_above(&mut self, vertex: u32) -> u32 {
        let mut current = vertex as usize;
        while let Some(above) = self.vertices.get(self.vertices[current].ancestor as usize)
            && above.ancestor != NONE
        {
            self.path.push(current);
            current = self.vertices[current].ancestor as usize;
        }
        while let Some(below) = self.path.pop() {
            let above = self.vertices[self.vertices[below].ancestor as usize];
            if self.semidominator(above.best) < self.semidominator(self.vertices[below].best) {
                self.vertices[below].best = above.best;
            }
            self.vertices[below].ancestor = above.ancestor;
        }
        self.vertices[vertex as usize].best
    }

    fn link(&mut self, vertex: usize, semidominator: u32) {
        let parent = self.vertices[vertex].parent;
        let next_in_bucket = std::mem::replace(
            &mut self.vertices[semidominator as usize].bucket,
            vertex as u32,
        );
        self.vertices[vertex] = Vertex {
            semidominator,
            next_in_bucket,
            ancestor: parent,
            ..self.vertices[vertex]
        };

        let mut waiting = std::mem::replace(&mut self.vertices[parent as usize].bucket, NONE);
        while waiting != NONE {
            let best = self.best_above(waiting);
            let is_exact = self.semidominator(best) == self.semidominator(waiting);
            self.vertices[waiting as usize].dominator = if is_exact { parent } else { best };
            waiting = self.vertices[waiting as usize].next_in_bucket;
        }
    }
}

impl Cfg {
    pub(super) fn find_dominators(&mut self) {
        let search = &mut self.dominators;
        for vertex in (1..search.vertices.len()).rev() {
            let predecessors = self.info[search.vertices[vertex].block].predecessors;
            let mut semidominator = vertex as u32;
            for &predecessor in &self.predecessors[predecessors.range()] {
                let best = search.best_above(self.info[predecessor].discovery);
                semidominator = semidominator.min(search.semidominator(best));
            }
            search.link(vertex, semidominator);
        }
        for vertex in 1..search.vertices.len() {
            let Vertex {
                block,
                semidominator,
                mut dominator,
                ..
            } = search.vertices[vertex];
            if dominator != semidominator {
                dominator = search.vertices[dominator as usize].dominator;
            }
            search.vertices[vertex].dominator = dominator;
            self.info[block].dominator = search.vertices[dominator as usize].block;
        }
        self.lay_out_tree();
    }

    fn lay_out_tree(&mut self) {
        // Going backwards, each block learns its size, and how many come after it in its parent.
        for &block in self.order[1..].iter().rev() {
            let (len, parent) = (self.info[block].subtree.len + 1, self.info[block].dominator);
            self.info[block].subtree = Span {
                start: self.info[parent].subtree.len,
                len,
            };
            self.info[parent].subtree.len += len;
        }
        self.info[Block::ENTRY].subtree.len += 1;
        self.tree_order.clear();
        self.tree_order.resize(self.order.len(), Block::ENTRY);
        for &block in &self.order[1..] {
            let parent = self.info[self.info[block].dominator].subtree;
            let own = &mut self.info[block].subtree;
            own.start = parent.start + parent.len - own.start - own.len;
            self.tree_order[own.start as usize] = block;
        }
    }
}
