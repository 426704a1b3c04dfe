//! The values that expressions have, from a copy of the script that notes them on the oracle.

use super::Draft;
use super::values::is_literal;
use crate::Reference;
use crate::js::oracle;
use crate::js::syntax::{PROGRAM, Syntax};
use crate::minimize::syntax::{Edit, NodeId, edited};
use oxc_ast::AstType;
use std::collections::HashMap;
use tierdiff_oracles::js::USUAL_STEPS;

/// A case with more tokens is cut down by cheaper passes first.
const MAX_TOKENS: usize = 3000;
/// How many times as long as the script its copy may take.
const SLOWDOWN: u64 = 100;

/// `$moment` keeps the first few and the last of the different sets of values that it sees. All is
/// stored in objects without a prototype, as the script may change those of the built-ins.
const TRACER: &str = r#";var $values = Object.create(null), $moments = Object.create(null);
function $value(n, v) { $values[n] = v; return v; }
function $show(n) {
  var v = $values[n];
  if (!(n in $values) || Object(v) === v || typeof v === "string" && v.length > 40) return "\t";
  return "\t" + (typeof v === "string" ? '"' + v + '"' : Object.is(v, -0) ? "-0" : v);
}
function $moment(n, watched, v) {
  var seen = $moments[n] || ($moments[n] = Object.create(null)), row = "", i;
  for (i = 0; i < watched.length; i++) row += $show(watched[i]);
  for (i = 0; i < 3 && i in seen && seen[i] !== row; ) i++;
  seen[i] = seen[4] = row;
  return v;
}
function $tell(n) {
  for (var i = 0; n in $moments && i < 5; i++) if (i in $moments[n]) print("$" + n + $moments[n][i]);
}
"#;

/// The values of some expressions at one moment, as literals. An object has none.
pub type Row = HashMap<NodeId, String>;

/// For each moment, a few different rows, and then the last. The end is the moment [`PROGRAM`].
#[derive(Default)]
pub struct Trace(HashMap<NodeId, Vec<Row>>);

pub fn is_computed(syntax: &Syntax<'_>, id: NodeId) -> bool {
    syntax.nodes[id].class.is_expression()
        && !syntax.is_function(id)
        && !is_literal(syntax, id)
        && syntax.nodes[syntax.parent(id)].kind.operator != "typeof"
        && syntax
            .ancestors(id)
            .all(|it| syntax.ty(it) != AstType::ChainExpression)
}

impl Trace {
    /// A moment is the end of an expression, and comes with the expressions to look at then.
    pub fn of(draft: &Draft<'_>, moments: &[(NodeId, Vec<NodeId>)]) -> Option<Trace> {
        let syntax = &draft.syntax;
        let is_covered = matches!(draft.trial.reference, Reference::Oracle(_));
        if !is_covered || syntax.tokens.len() > MAX_TOKENS {
            return None;
        }
        let computed = |ids: &[NodeId]| {
            Vec::from_iter(ids.iter().copied().filter(|&id| is_computed(syntax, id)))
        };
        let mut watched: HashMap<_, _> = moments
            .iter()
            .map(|(id, ids)| (*id, computed(ids)))
            .collect();
        watched.insert(PROGRAM, computed(&Vec::from_iter(syntax.ids())));
        let mut openings = vec![Edit::insert(syntax.after_directives(PROGRAM), TRACER)];
        let mut closings = Vec::new();
        for &id in &watched[&PROGRAM] {
            let (opening, closing) = match watched.get(&id) {
                Some(ids) => (format!("$value({id}, $moment({id}, {ids:?}, ("), ")))"),
                None => (format!("$value({id}, ("), "))"),
            };
            openings.push(Edit::insert(syntax.span(id).start, opening));
            closings.push(Edit::insert(syntax.span(id).end, closing));
        }
        let mut text = edited(syntax.text, closings.iter().chain(&openings));
        text += &format!("\n;$moment({PROGRAM}, {:?});", watched[&PROGRAM]);
        text.extend(watched.keys().map(|id| format!("$tell({id});")));
        let steps = (SLOWDOWN * draft.trial.steps + 1_000_000).min(USUAL_STEPS / 4);
        let mut trace = Trace::default();
        for line in oracle(&text, steps).ok()?.lines {
            let mut fields = line.split('\t');
            let moment = fields
                .next()
                .and_then(|it| it.strip_prefix('$')?.parse().ok());
            if let Some((&moment, ids)) = moment.and_then(|it| watched.get_key_value(&it)) {
                let known = ids
                    .iter()
                    .zip(fields)
                    .filter(|(_, value)| !value.is_empty());
                let row = known.map(|(&id, value)| (id, value.into())).collect();
                trace.0.entry(moment).or_default().push(row);
            }
        }
        Some(trace)
    }

    pub fn rows(&self, moment: NodeId) -> &[Row] {
        self.0.get(&moment).map_or(&[], Vec::as_slice)
    }

    /// The value that an expression had when a moment came for the last time.
    pub fn last_at(&self, moment: NodeId, id: NodeId) -> Option<&str> {
        Some(self.rows(moment).last()?.get(&id)?)
    }

    pub fn last(&self, id: NodeId) -> Option<&str> {
        self.last_at(PROGRAM, id)
    }
}
