//! A function under test: its parameters, its kernels, and the calls that warm it up and upset it.

use super::Options;
use super::idiom::{Sort, Swarm, select};
use super::term::Term;
use super::values::{Domain, literal};
use crate::choices::Choices;
use tierdiff_oracles::js::{Machine, Value};

/// The argument vectors that a function warms up on.
pub(super) const WARM_LANES: usize = 6;

/// The domains that the numbers of one function come from.
const CLIMATES: [&[Domain]; 10] = {
    use Domain::*;
    [
        &[Small, Tiny],
        &[Tiny],
        &[Int, Small],
        &[Int, Int, Tiny],
        &[Int],
        &[Int, Wide, Small],
        &[Fraction, Small],
        &[Double, Fraction],
        &[Double, Int, Wide, Small],
        &[Int, Small, Double, Oddball, Boolean, Mixed],
    ]
};

/// The outline of a function.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub kernels: usize,
    /// How many in a hundred of them are statements.
    pub shapes: usize,
    /// The rule of the grammar that those come from.
    pub rule: &'static str,
    /// How many kernels have a change aimed at them.
    pub targets: usize,
    /// How many exits its expressions may take while it warms up.
    pub exits: usize,
    /// How often it is called on each lane, which is enough to settle in every engine's top tier.
    pub rounds: usize,
}

impl Plan {
    /// For what depends on the built-in prototypes.
    pub const POLLUTING: Plan = Plan {
        kernels: 2,
        shapes: 100,
        rule: "polluting",
        targets: 2,
        exits: 0,
        rounds: 24,
    };

    /// A function has a fixed cost that only a large one makes up for. But a large one must not be
    /// compiled twice, and any function can be upset only once or twice.
    pub fn draw(choices: &mut Choices) -> Plan {
        let small = Plan {
            rule: "kernel",
            exits: choices.pick(&[2, 2, 2, 2, 4]),
            ..Plan::POLLUTING
        };
        match choices.below(10) {
            0..3 => Plan {
                kernels: choices.between(1, 3),
                targets: choices.between(1, 3),
                ..small
            },
            3..6 => Plan {
                kernels: choices.between(2, 12),
                shapes: 0,
                targets: choices.between(1, 3),
                rounds: 20,
                ..small
            },
            _ => Plan::large(choices),
        }
    }

    pub fn large(choices: &mut Choices) -> Plan {
        Plan {
            kernels: choices.between(24, 56),
            shapes: 0,
            rule: "kernel",
            targets: choices.between(0, 3),
            exits: choices.pick(&[0, 0, 0, 1]),
            rounds: 12,
        }
    }
}

/// A parameter, and the text of its arguments.
pub(super) struct Parameter {
    warm: Vec<String>,
    /// Where more such values come from, if many kernels use it.
    domain: Option<Domain>,
}

/// A call after the warm-up: a warm lane, with other arguments for some parameters.
#[derive(Default)]
pub(super) struct Upset {
    pub lane: usize,
    pub arguments: Vec<(usize, String)>,
}

/// The state of a case, and of the function that is being written.
pub(super) struct Builder<'a, 'data> {
    pub choices: Choices<'a, 'data>,
    pub options: &'a Options,
    pub machine: Machine,
    pub text: String,
    functions: usize,

    pub swarm: Swarm,
    pub climate: &'static [Domain],
    /// How many in a hundred operands are literals.
    pub literals: usize,
    /// What is left of the plan's exits.
    pub exits_left: usize,
    /// The variable operands of each [`Sort`].
    pub leaves: [Vec<Term>; 5],
    lane: Option<Term>,
    parameters: Vec<Parameter>,
    pub upsets: Vec<Upset>,
    globals: usize,
    /// The top-level code that comes before the function, and that between its two phases.
    pub before: String,
    pub change: String,

    /// The count that this kernel's constants are derived from.
    pub theme: u32,
    /// The operand that was made last, whose values a constant may take.
    pub latest: Term,
    pub nesting: usize,
    pub uses_operands_once: bool,
    /// Whether the operand that is being made decides the length of a string.
    pub is_sizing: bool,
}

impl<'a, 'data> Builder<'a, 'data> {
    pub fn new(choices: Choices<'a, 'data>, options: &'a Options) -> Self {
        Builder {
            choices,
            options,
            machine: Machine::default(),
            text: include_str!("prelude.js").to_owned(),
            functions: 0,
            swarm: Swarm::default(),
            climate: CLIMATES[0],
            literals: 0,
            exits_left: 0,
            leaves: Default::default(),
            lane: None,
            parameters: Vec::new(),
            upsets: Vec::new(),
            globals: 0,
            before: String::new(),
            change: String::new(),
            theme: 0,
            latest: Term::constant(0),
            nesting: 0,
            uses_operands_once: false,
            is_sizing: false,
        }
    }

    /// A name for something at the top level that belongs to this function.
    pub fn fresh_global(&mut self) -> String {
        self.globals += 1;
        format!("k{}_{}", self.functions, self.globals)
    }

    /// Adds a parameter, and returns its number.
    pub fn parameter(&mut self, warm: Vec<String>, domain: Option<Domain>) -> usize {
        self.parameters.push(Parameter { warm, domain });
        self.parameters.len() - 1
    }

    pub fn shared_parameter(&mut self, domain: Domain, values: Vec<Value>) -> Term {
        let number = self.parameter(values.iter().map(literal).collect(), Some(domain));
        Term::new(&format!("p{number}"), values)
    }

    /// The parameter that counts the lanes.
    pub fn lane(&mut self) -> Term {
        let lane = self.lane.take().unwrap_or_else(|| {
            let number =
                self.parameter((0..WARM_LANES).map(|lane| lane.to_string()).collect(), None);
            Term::new(&format!("p{number}"), (0..WARM_LANES).map(Value::from))
        });
        self.lane.insert(lane).clone()
    }

    /// Writes a function, with all that it needs and its calls.
    pub fn function(&mut self, plan: Plan) {
        self.swarm = Swarm::draw(&mut self.choices, self.options.modern);
        self.climate = self.choices.pick(&CLIMATES);
        self.exits_left = plan.exits;
        self.literals = self.choices.pick(&[20, 35, 50]);
        let mut body = String::from(if self.choices.percent(30) {
            "'use strict';\n"
        } else {
            ""
        });
        let targets: Vec<_> = (0..plan.targets)
            .map(|_| self.choices.below(plan.kernels))
            .collect();
        let mut results = Vec::new();
        while results.len() < plan.kernels && (results.is_empty() || !self.choices.are_spent()) {
            let (result, is_target) = (
                format!("v{}", results.len()),
                targets.contains(&results.len()),
            );
            self.theme = match self.choices.below(4) {
                0 => self.choices.pick(&[1, 31, 32, 0, 16, 24, 8, 30, 33]),
                _ => self.choices.few(1, 31) as u32,
            };
            body += &if self.choices.percent(plan.shapes) {
                format!(
                    "let {result};\n{{\n{}}}\n",
                    self.shape(plan.rule, &result, is_target)
                )
            } else {
                let term = if is_target {
                    self.targeted_expression()
                } else {
                    self.expression()
                };
                format!("const {result} = {};\n", self.finish(&term))
            };
            results.push(result);
        }
        if self.choices.percent(50) {
            self.sweeping_upset();
        }
        self.write(&body, &results, plan.rounds);
    }

    fn expression(&mut self) -> Term {
        use Sort::{Any, Int, Number, String};
        let sort = self.choices.pick(&[
            Number, Number, Number, Number, Number, Number, Int, Int, Int, Int, String, Any,
        ]);
        let is_folded = self.choices.percent(5);
        let (literals, operators) = (self.literals, self.choices.between(1, 10));
        // The constant folder is a second implementation of every operator.
        let (leaf, operators) = if is_folded {
            self.literals = 100;
            (
                self.operand(if sort == String { 's' } else { 'a' }),
                operators.div_ceil(4),
            )
        } else {
            (self.leaf(sort), operators)
        };
        let term = self.grow(leaf, operators, None);
        self.literals = literals;
        term
    }

    /// An expression with a parameter of its own, so that changing that upsets no other kernel.
    /// Candidates for the change are evaluated as further lanes, and the one is taken that gets
    /// past the parameter's own check and surprises an operator.
    fn targeted_expression(&mut self) -> Term {
        use Domain::*;
        let (warm, changes): (_, &[Domain]) = self.choices.pick(&[
            (Tiny, &[Int, Small, Int][..]),
            (Tiny, &[Int, Small, Int]),
            (Small, &[Int]),
            (Small, &[Int, Double, Wide, Mixed]),
            (Int, &[Int, Wide, Double]),
            (Fraction, &[Double, Double, Oddball]),
            (Boolean, &[]),
            (Boolean, &[]),
            (String, &[String]),
        ]);
        let mut values = if warm == Boolean {
            vec![false.into(); WARM_LANES]
        } else {
            self.column(warm)
        };
        let number = self.parameter(values.iter().map(literal).collect(), None);
        for _ in 0..2 * WARM_LANES {
            values.push(
                self.choices
                    .any(changes)
                    .map_or(true.into(), |domain| domain.draw(&mut self.choices)),
            );
        }
        let parameter = Term::new(&format!("p{number}"), values);
        let mut leaf = parameter.clone();
        if warm == Boolean {
            let (rare, usual) = (
                self.choices.pick(&['L', 'Z', 'D', 'X']),
                self.choices.pick(&['L', 'K', 'a']),
            );
            let usual = if usual == 'a' {
                self.leaf(Sort::Number)
            } else {
                self.constant(usual)
            };
            leaf = select(&parameter, &self.constant(rare), &usual).unwrap_or(leaf);
        }
        let operators = self.choices.between(2, 7);
        let term = self.grow(leaf, operators, None);
        let candidates: Vec<_> = (WARM_LANES..3 * WARM_LANES).collect();
        let surprising = self
            .choices
            .any_that(&candidates, |lane| term.surprises >> lane & 1 == 1);
        let lane = surprising.unwrap_or(WARM_LANES);
        let mut argument = literal(parameter.on(lane));
        if surprising.is_none() && warm != String && warm != Boolean {
            argument = self
                .choices
                .pick(&["{ valueOf: () => @ }", "'' + @", "@ + 0.5", "[@]"])
                .replace('@', &argument);
        }
        self.upsets.push(Upset {
            lane: lane % WARM_LANES,
            arguments: vec![(number, argument)],
        });
        term
    }

    /// A last call, in which the shared parameters take values that they have not had.
    fn sweeping_upset(&mut self) {
        let mut upset = Upset::default();
        for (number, parameter) in self.parameters.iter().enumerate() {
            let domain = match parameter.domain {
                Some(Domain::Tiny | Domain::Small) => Domain::Int,
                Some(Domain::Fraction) => Domain::Double,
                Some(domain) => domain,
                None => continue,
            };
            upset
                .arguments
                .push((number, literal(&domain.draw(&mut self.choices))));
        }
        self.upsets.push(upset);
    }

    fn write(&mut self, body: &str, results: &[String], rounds: usize) {
        let name = format!("k{}", self.functions);
        let parameters = std::mem::take(&mut self.parameters);
        // An engine may keep an array of numbers as doubles, and so pass its integers as doubles.
        let end = if self.choices.percent(90) { "null" } else { "" };
        let vector = |Upset { lane, arguments }: Upset| {
            let mut all: Vec<_> = parameters
                .iter()
                .map(|parameter| &*parameter.warm[lane])
                .collect();
            arguments
                .iter()
                .for_each(|(number, argument)| all[*number] = argument);
            all.push(end);
            format!("[{}]", all.join(", "))
        };
        let warm: Vec<_> = (0..WARM_LANES)
            .map(|lane| {
                vector(Upset {
                    lane,
                    ..Upset::default()
                })
            })
            .collect();
        let changed: Vec<_> = self.upsets.drain(..).map(vector).collect();
        let names: Vec<_> = (0..parameters.len())
            .map(|number| format!("p{number}"))
            .collect();
        let (names, results, warm) = (names.join(", "), results.join(", "), warm.join(", "));
        self.text += &std::mem::take(&mut self.before);
        self.text += &format!("function {name}({names}) {{\n{body}return [{results}];\n}}\n");
        self.text += &format!("check('{name} warm', {name}, {rounds}, [{warm}]);\n");
        self.text += &std::mem::take(&mut self.change);
        if !changed.is_empty() {
            self.text += &format!(
                "check('{name} changed', {name}, 1, [{}]);\n",
                changed.join(", ")
            );
        }
        self.functions += 1;
        (self.leaves, self.lane, self.globals) = Default::default();
    }
}
