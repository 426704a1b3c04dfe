//! Whether every loop has one entry.
//!
//! This is Tarjan's test: from the innermost loop outward, the body of each is collapsed into its
//! header, and must lie below the header in the tree of a depth-first search.

/// Whether the graph in which node `n` leads to `successors[n]`, entered at node 0, is reducible.
pub fn is_reducible(successors: &[Vec<u32>]) -> bool {
    const UNSEEN: u32 = u32::MAX;
    let count = successors.len();
    // A node's descendants are those whose `first` is in its `first..end`.
    let (mut first, mut end) = (vec![UNSEEN; count], vec![0; count]);
    let mut predecessors = vec![Vec::new(); count];
    let mut preorder = vec![0];
    let mut path = vec![(0, successors[0].iter())];
    first[0] = 0;
    while let Some((node, rest)) = path.last_mut() {
        let node = *node;
        let Some(next) = rest.next().map(|&next| next as usize) else {
            end[node] = preorder.len() as u32;
            path.pop();
            continue;
        };
        predecessors[next].push(node);
        if first[next] == UNSEEN {
            first[next] = preorder.len() as u32;
            preorder.push(next);
            path.push((next, successors[next].iter()));
        }
    }

    let mut collapsed_into: Vec<_> = (0..count).collect();
    for &header in preorder.iter().rev() {
        let is_below = |node: usize| (first[header]..end[header]).contains(&first[node]);
        let mut body = predecessors[header].clone();
        body.retain(|&node| is_below(node));
        while let Some(mut node) = body.pop() {
            while collapsed_into[node] != node {
                collapsed_into[node] = collapsed_into[collapsed_into[node]];
                node = collapsed_into[node];
            }
            if !is_below(node) {
                return false;
            }
            if node != header {
                collapsed_into[node] = header;
                body.append(&mut predecessors[node]);
            }
        }
    }
    true
}
