//! The table of expressions in `idioms.txt`, and filling in their holes.

use super::function::Builder;
use super::term::Term;
use super::values::{BOOLEAN, INT32, NUMBER, STRING};
use crate::choices::Choices;
use std::sync::LazyLock;
use tierdiff_languages::js::walk::Node;
use tierdiff_languages::js::{BinaryOp, Element, Expr, LogicalOp, Stmt, read};
use tierdiff_oracles::js::Value;

/// No idiom may make a longer string.
const MAX_STRING: usize = 80;

/// What an idiom gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sort {
    Int,
    Number,
    Test,
    String,
    Any,
}

impl Sort {
    /// Whether it will do where the other is wanted.
    pub fn is(self, wanted: Sort) -> bool {
        self == wanted || wanted == Sort::Any || (self, wanted) == (Sort::Int, Sort::Number)
    }

    /// Whether values of these kinds are of it.
    pub fn holds(self, kinds: u16) -> bool {
        let allowed = match self {
            Sort::Int => INT32,
            Sort::Number => NUMBER,
            Sort::Test => BOOLEAN,
            Sort::String => STRING,
            Sort::Any => u16::MAX,
        };
        kinds & !allowed == 0
    }
}

/// What an operand of an idiom should be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Hole {
    Number,
    Test,
    String,
    Any,
}

impl Hole {
    fn of(letter: char) -> Option<Hole> {
        match letter {
            'a'..='c' | 'i'..='k' => Some(Hole::Number),
            'p' | 'q' => Some(Hole::Test),
            's' | 't' => Some(Hole::String),
            'x' | 'y' => Some(Hole::Any),
            _ => None,
        }
    }
}

/// A row of the table.
pub(super) struct Idiom {
    expression: Expr,
    /// The letters of its operands, each once.
    operands: Vec<char>,
    weight: usize,
    modern: bool,
    pub sort: Sort,
    pub operators: usize,
    /// How many of its operands are numbers.
    pub numbers: usize,
    /// Whether it writes each operand once.
    pub is_linear: bool,
}

fn letter(expression: &Expr) -> Option<char> {
    match expression {
        Expr::Ident(ident) if ident.name.len() == 1 => ident.name.chars().next(),
        _ => None,
    }
}

impl Idiom {
    fn new(mut expression: Expr, sort: Sort, weight: usize, modern: bool) -> Self {
        let (mut operands, mut operators) = (Vec::new(), 0);
        Node::Expr(&mut expression).each_expression(&mut |node| {
            operands.extend(letter(node).filter(|&letter| Hole::of(letter).is_some()));
            let is_operator = matches!(
                node,
                Expr::Unary(..)
                    | Expr::Binary(..)
                    | Expr::Logical(..)
                    | Expr::Conditional(..)
                    | Expr::Call(..)
            );
            operators += usize::from(is_operator);
        });
        let uses = operands.len();
        operands.sort_unstable();
        operands.dedup();
        Idiom {
            numbers: operands
                .iter()
                .filter(|&&letter| Hole::of(letter) == Some(Hole::Number))
                .count(),
            is_linear: uses == operands.len(),
            operators: operators.max(1),
            expression,
            operands,
            weight,
            modern,
            sort,
        }
    }
}

/// The table, in its paragraphs.
static FAMILIES: LazyLock<Vec<Vec<Idiom>>> = LazyLock::new(|| {
    let row = |line: &str| {
        let (head, text) = line.split_once(':').expect("a row has a colon");
        let head: Vec<_> = head.split_whitespace().collect();
        let sort = match head[0] {
            "int" => Sort::Int,
            "number" => Sort::Number,
            "test" => Sort::Test,
            "string" => Sort::String,
            _ => Sort::Any,
        };
        let weight = head.iter().find_map(|word| word.parse().ok()).unwrap_or(1);
        let script = read(text).unwrap_or_else(|error| panic!("{line}: {error}"));
        let idioms = script.body.into_iter().map(|statement| match statement {
            Stmt::Expr(expression) => {
                Idiom::new(expression, sort, weight, head.contains(&"modern"))
            }
            _ => panic!("{line}: an idiom is an expression"),
        });
        idioms.collect::<Vec<_>>()
    };
    let paragraphs = include_str!("idioms.txt").split("\n\n").skip(1);
    paragraphs
        .map(|text| {
            text.lines()
                .filter(|line| !line.starts_with('#'))
                .flat_map(row)
                .collect()
        })
        .collect()
});

/// The idioms that one function uses, each as often as its weight there, by the holes that they have.
#[derive(Default)]
pub(super) struct Swarm([Vec<&'static Idiom>; 4]);

impl Swarm {
    pub fn draw(choices: &mut Choices, modern: bool) -> Self {
        let mut swarm = Swarm::default();
        for (index, family) in FAMILIES.iter().enumerate() {
            // The first family has the plain operators, which no function goes without.
            let factor = match index {
                0 => 1,
                // The second has what compilers most often get wrong.
                1 => choices.pick(&[1, 0, 2, 6]),
                _ => choices.pick(&[1, 0, 0, 0, 0, 1, 1, 4]),
            };
            for idiom in family
                .iter()
                .filter(|idiom| factor > 0 && (modern || !idiom.modern))
            {
                let copies =
                    idiom.weight * factor * choices.pick(&[1, 1, 2, usize::from(index == 0)]);
                for hole in [Hole::Number, Hole::Test, Hole::String, Hole::Any] {
                    if idiom
                        .operands
                        .iter()
                        .any(|&letter| Hole::of(letter) == Some(hole))
                    {
                        swarm.0[hole as usize].extend(std::iter::repeat_n(idiom, copies));
                    }
                }
            }
        }
        swarm
    }

    pub fn pick(
        &self,
        choices: &mut Choices,
        hole: Hole,
        fits: impl Fn(&Idiom) -> bool,
    ) -> Option<&'static Idiom> {
        let urn = &self.0[hole as usize];
        let quick = (0..4)
            .filter_map(|_| choices.any(urn))
            .find(|idiom| fits(idiom));
        quick.or_else(|| choices.any_that(urn, &fits))
    }
}

/// Operators that can stand in for each other, and how often in a hundred times one does.
const OPERATOR_KIN: [(&[BinaryOp], usize); 6] = {
    use BinaryOp::*;
    [
        (&[Less, LessEqual, Greater, GreaterEqual], 75),
        (&[StrictEqual, StrictNotEqual, Equal, NotEqual], 50),
        (&[Add, Subtract], 15),
        (&[Multiply, Divide, Remainder], 4),
        (&[BitAnd, BitOr, BitXor], 8),
        (&[ShiftLeft, ShiftRight, ShiftRightUnsigned], 12),
    ]
};

const METHOD_KIN: [&[&str]; 6] = [
    &["floor", "ceil", "round", "trunc"],
    &["min", "max"],
    &["slice", "substring", "substr"],
    &["indexOf", "lastIndexOf"],
    &["startsWith", "endsWith"],
    &["padStart", "padEnd"],
];

/// A near miss in their arguments could make a huge string, of a value that comes only later.
const SIZING_METHODS: [&str; 3] = ["repeat", "padStart", "padEnd"];

/// The terms that an idiom's letters stand for so far.
type Filled = Vec<(char, Term)>;

impl Builder<'_, '_> {
    /// An idiom with a term in one of its holes of this kind, and fresh operands in the others.
    pub(super) fn instantiate(
        &mut self,
        idiom: &Idiom,
        hole: Hole,
        term: &Term,
        second: Option<&Term>,
    ) -> Option<Term> {
        let mut filled = Filled::new();
        for term in [Some(term), second].into_iter().flatten() {
            let is_free = |letter| {
                Hole::of(letter) == Some(hole) && filled.iter().all(|taken| taken.0 != letter)
            };
            filled.push((
                self.choices.any_that(&idiom.operands, is_free)?,
                term.clone(),
            ));
        }
        self.latest = term.clone();
        let result = self.fill(&idiom.expression, &mut filled)?;
        let is_fit = |value: &Value| match value {
            Value::String(text) => text.len() <= MAX_STRING,
            _ => !matches!(value, Value::Object(_)),
        };
        result.values.iter().all(is_fit).then_some(result)
    }

    fn fill(&mut self, expression: &Expr, filled: &mut Filled) -> Option<Term> {
        if let Some(letter) = letter(expression) {
            if let Some((_, term)) = filled.iter().find(|taken| taken.0 == letter) {
                self.latest = term.clone();
            } else if letter.is_ascii_uppercase() {
                filled.push((letter, self.constant(letter)));
            } else {
                self.latest = self.operand(letter);
                filled.push((letter, self.latest.clone()));
            }
            return filled
                .iter()
                .find(|taken| taken.0 == letter)
                .map(|taken| taken.1.clone());
        }
        let term = match expression {
            Expr::Null => return Some(Term::constant(Value::Null)),
            Expr::Boolean(value) => return Some(Term::constant(*value)),
            Expr::Number(value) => return Some(Term::constant(*value)),
            Expr::String(text) => return Some(Term::constant(text.clone())),
            Expr::Ident(ident) => return Some(Term::new(&ident.name, Value::global(&ident.name))),
            Expr::Unary(op, operand) => {
                let operand = self.fill(operand, filled)?;
                let text = ["(", op.symbol(), " ", &operand.text, ")"].concat();
                let term = Term::apply(&text, &[&operand], |lane| {
                    self.machine.unary(*op, operand.on(lane)).ok()
                });
                term.map(|term| term.after_unary(*op, &operand))
            }
            Expr::Binary(op, left, right) => {
                let (left, right) = (self.fill(left, filled)?, self.fill(right, filled)?);
                let op = self.near_miss(*op);
                let commutes =
                    matches!(op, BinaryOp::Add | BinaryOp::Multiply) || op.precedence() <= 10;
                if commutes && self.choices.percent(20) {
                    self.binary(op, &right, &left)
                } else {
                    self.binary(op, &left, &right)
                }
            }
            Expr::Logical(op, left, right) => {
                logical(*op, &self.fill(left, filled)?, &self.fill(right, filled)?)
            }
            Expr::Conditional(test, then, otherwise) => select(
                &self.fill(test, filled)?,
                &self.fill(then, filled)?,
                &self.fill(otherwise, filled)?,
            ),
            Expr::Member(base, key) => {
                let (base, key) = (self.fill(base, filled)?, self.fill(key, filled)?);
                let term = self.member(&base, &key)?;
                Some(if key.kinds() == STRING {
                    term
                } else {
                    term.after_builtin("", &base, &[key])
                })
            }
            Expr::Call(callee, arguments) => self.call(callee, arguments, filled),
            _ => unreachable!("the table has no {expression:?}"),
        }?;
        if term.values.len() > 1 {
            self.latest = term.clone();
        }
        Some(term)
    }

    fn near_miss(&mut self, op: BinaryOp) -> BinaryOp {
        match OPERATOR_KIN.iter().find(|kin| kin.0.contains(&op)) {
            Some(&(kin, chance)) if !self.is_sizing && self.choices.percent(chance) => {
                self.choices.pick(kin)
            }
            _ => op,
        }
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: &Term, right: &Term) -> Option<Term> {
        let text = ["(", &left.text, " ", op.symbol(), " ", &right.text, ")"].concat();
        let term = Term::apply(&text, &[left, right], |lane| {
            self.machine.binary(op, left.on(lane), right.on(lane)).ok()
        });
        Some(term?.after_binary(op, [left, right]))
    }

    pub(super) fn member(&mut self, base: &Term, key: &Term) -> Option<Term> {
        let text = [&base.text, "[", &key.text, "]"].concat();
        Term::apply(&text, &[base, key], |lane| {
            self.machine.member(base.on(lane), key.on(lane)).ok()
        })
    }

    fn call(&mut self, callee: &Expr, arguments: &[Element], filled: &mut Filled) -> Option<Term> {
        let (name, this, callee) = match callee {
            Expr::Member(base, key) if let Expr::String(name) = &**key => {
                let kin = METHOD_KIN
                    .iter()
                    .find(|kin| kin.iter().any(|method| name.is(method)));
                let name = kin.map_or_else(|| name.clone(), |kin| self.choices.pick(kin).into());
                let this = self.fill(base, filled)?;
                let method = self.member(&this, &Term::constant(name.clone()))?;
                (name.to_string(), this, method)
            }
            _ => {
                let function = self.fill(callee, filled)?;
                (
                    function.text.to_string(),
                    Term::constant(Value::Undefined),
                    function,
                )
            }
        };
        let was_sizing = self.is_sizing;
        self.is_sizing |= SIZING_METHODS.contains(&&*name);
        let arguments = arguments.iter().map(|argument| match argument {
            Element::Value(value) => self.fill(value, filled),
            _ => None,
        });
        let arguments: Option<Vec<_>> = arguments.collect();
        self.is_sizing = was_sizing;
        let arguments = arguments?;
        let texts: Vec<_> = arguments.iter().map(|argument| &*argument.text).collect();
        let text = [&callee.text, "(", &texts.join(", "), ")"].concat();
        let operands: Vec<_> = arguments.iter().chain([&callee]).collect();
        let mut values = Vec::new();
        let term = Term::apply(&text, &operands, |lane| {
            values.clear();
            values.extend(arguments.iter().map(|argument| argument.on(lane).clone()));
            self.machine
                .call(callee.on(lane), this.on(lane), &values)
                .ok()
        });
        Some(term?.after_builtin(&name, &this, &arguments))
    }
}

fn logical(op: LogicalOp, left: &Term, right: &Term) -> Option<Term> {
    let text = ["(", &left.text, " ", op.symbol(), " ", &right.text, ")"].concat();
    let taken = |lane| {
        if left.on(lane).short_circuits(op) {
            left
        } else {
            right
        }
    };
    Term::apply(&text, &[left, right], |lane| {
        Some(taken(lane).on(lane).clone())
    })
}

pub(super) fn select(test: &Term, then: &Term, otherwise: &Term) -> Option<Term> {
    let text = [
        "(",
        &test.text,
        " ? ",
        &then.text,
        " : ",
        &otherwise.text,
        ")",
    ]
    .concat();
    let taken = |lane| {
        if test.on(lane).to_boolean() {
            then
        } else {
            otherwise
        }
    };
    Term::apply(&text, &[test, then, otherwise], |lane| {
        Some(taken(lane).on(lane).clone())
    })
}
