//! The leaves of expressions: every form of operand, and constants that are related to each other.

use super::function::{Builder, WARM_LANES};
use super::idiom::{Sort, select};
use super::term::Term;
use super::values::{Domain, literal};
use tierdiff_languages::js::builtins::Class;
use tierdiff_oracles::js::Value;

/// Where a variable operand comes from, other than a parameter.
#[derive(Clone, Copy)]
enum Form {
    TypedElement,
    Element,
    Field,
    Global,
    Inlined,
    Choice,
}

impl Builder<'_, '_> {
    /// An operand for a lower-case letter of an idiom.
    pub(super) fn operand(&mut self, letter: char) -> Term {
        let (sort, constant) = match letter {
            'a'..='c' => (Sort::Number, self.choices.pick(&['K', 'K', 'D'])),
            'i'..='k' => (Sort::Int, 'K'),
            'p' | 'q' => return self.test(),
            's' | 't' => (Sort::String, 'S'),
            _ => (Sort::Any, 'X'),
        };
        if self.choices.percent(self.literals) {
            return self.constant(constant);
        }
        let leaf = self.leaf(sort);
        if self.nesting >= 2 || !self.choices.percent(15) {
            return leaf;
        }
        self.nesting += 1;
        let operators = self.choices.between(1, 2);
        let term = self.grow(leaf, operators, Some(sort));
        self.nesting -= 1;
        term
    }

    /// A condition that holds on some lanes.
    pub(super) fn test(&mut self) -> Term {
        if self.nesting >= 2 || self.choices.percent(40) {
            return self.leaf(Sort::Test);
        }
        self.nesting += 1;
        let leaf = self.leaf(Sort::Number);
        let term = self.grow(leaf, 1, Some(Sort::Test));
        self.nesting -= 1;
        term
    }

    fn domain_for(&mut self, sort: Sort) -> Domain {
        let is_whole = |domain| matches!(domain, Domain::Tiny | Domain::Small | Domain::Int);
        match sort {
            Sort::Int => self
                .choices
                .any_that(self.climate, is_whole)
                .unwrap_or(Domain::Int),
            Sort::Number => self.choices.pick(self.climate),
            Sort::Test => Domain::Boolean,
            Sort::String => Domain::String,
            Sort::Any => self.choices.pick(&[
                Domain::Mixed,
                Domain::Oddball,
                Domain::Double,
                Domain::String,
            ]),
        }
    }

    /// A value for each warm lane, which are not all the same if that can be helped.
    pub(super) fn column(&mut self, domain: Domain) -> Vec<Value> {
        let mut values: Vec<_> = (0..WARM_LANES)
            .map(|_| domain.draw(&mut self.choices))
            .collect();
        if domain == Domain::Boolean {
            values[1] = (!values[0].to_boolean()).into();
        }
        values
    }

    /// A variable operand. Most are used again, so that they live long and are shared.
    pub(super) fn leaf(&mut self, sort: Sort) -> Term {
        let known = &self.leaves[sort as usize];
        if self.choices.below(known.len().pow(2).min(60) + 1) > 1 || known.len() >= 10 {
            return known[self.choices.below(known.len())].clone();
        }
        let domain = self.domain_for(sort);
        let values = self.column(domain);
        let forms = [
            Form::TypedElement,
            Form::TypedElement,
            Form::Element,
            Form::Field,
            Form::Global,
            Form::Inlined,
            Form::Choice,
        ];
        let form = self.choices.percent(35).then(|| self.choices.pick(&forms));
        let leaf = form.and_then(|form| self.in_form(form, sort, &values));
        let leaf = leaf.unwrap_or_else(|| self.shared_parameter(domain, values));
        self.leaves[sort as usize].push(leaf.clone());
        leaf
    }

    fn in_form(&mut self, form: Form, sort: Sort, values: &[Value]) -> Option<Term> {
        let name = self.fresh_global();
        let literals: Vec<_> = values.iter().map(literal).collect();
        let (keyword, list) = (
            self.choices.pick(&["const", "const", "let", "var"]),
            literals.join(", "),
        );
        let (definition, term) = match form {
            Form::TypedElement if sort.is(Sort::Number) => {
                let is_typed = |row: (Class, &str, u8)| matches!(row.0, Class::Typed(_));
                let class = self.choices.any_that(&Class::ALL, is_typed)?.1;
                let array = self
                    .machine
                    .construct(&Value::global("Array")?, values)
                    .ok()?;
                let array = self
                    .machine
                    .construct(&Value::global(class)?, &[array])
                    .ok()?;
                let lane = self.lane();
                (
                    format!("new {class}([{list}])"),
                    self.member(&Term::new(&name, [array]), &lane)?,
                )
            }
            Form::Element | Form::TypedElement => (
                format!("[{list}]"),
                Term::new(&format!("{name}[{}]", self.lane().text), values.to_vec()),
            ),
            Form::Field => (
                format!("{{ x: {} }}", literals[0]),
                Term::new(&format!("{name}.x"), values[..1].to_vec()),
            ),
            Form::Global => (literals[0].clone(), Term::new(&name, values[..1].to_vec())),
            Form::Inlined => {
                let argument = self.leaf(sort);
                (
                    "x => x".to_owned(),
                    Term {
                        text: format!("{name}({})", argument.text).into(),
                        ..argument
                    },
                )
            }
            // The compiler knows both values, and so their range and their types.
            Form::Choice if sort != Sort::Test => {
                let [then, otherwise] = [0, 1].map(|lane| Term::constant(values[lane].clone()));
                return select(&self.leaf(Sort::Test), &then, &otherwise);
            }
            Form::Choice => return None,
        };
        self.before += &format!("{keyword} {name} = {definition};\n");
        Some(term)
    }

    /// A literal for an upper-case letter of an idiom; `idioms.txt` says what each stands for.
    pub(super) fn constant(&mut self, letter: char) -> Term {
        let choices = &mut self.choices;
        let count = (self.theme + choices.pick(&[0, 0, 0, 0, 0, 1, 63])) % 64;
        let power = (1u64 << (count % 33)) as f64;
        let occurring = self.latest.on(choices.below(self.latest.values.len()));
        Term::constant(match (letter, occurring) {
            ('N', _) => f64::from(count),
            ('W', _) => 32.0 - f64::from(count),
            ('P', _) => power,
            ('M', _) => power - 1.0,
            ('G', _) => 0.0 - power,
            ('T', _) => Domain::Tiny.number(choices),
            ('Z', _) => choices.pick(&[
                0.0,
                1.0,
                -1.0,
                -0.0,
                2.0,
                f64::NAN,
                0.0,
                -1.0,
                f64::INFINITY,
                f64::NEG_INFINITY,
            ]),
            ('F', _) => choices.pick(&[0.5, -0.5, 0.1, 1.5, 0.25, -0.9, 0.9999999999999999, 2.5]),
            ('D', _) => Domain::Double.number(choices),
            ('L', _) => choices.pick(&[Domain::Wide, Domain::Int]).number(choices),
            ('S', _) => return Term::constant(Domain::String.draw(choices)),
            ('X', _) => return Term::constant(Domain::Mixed.draw(choices)),
            ('V', Value::Number(number)) if choices.percent(15) => {
                number + choices.pick(&[1.0, -1.0])
            }
            ('V', value) => return Term::constant(value.clone()),
            ('E', _) => {
                let numbers = self
                    .latest
                    .values
                    .iter()
                    .filter_map(|value| self.machine.to_number(value).ok());
                numbers
                    .reduce(choices.pick(&[f64::min, f64::max]))
                    .unwrap_or(0.0)
            }
            _ => match choices.below(8) {
                0 | 1 => Domain::Tiny.number(choices),
                2 | 3 => Domain::Small.number(choices),
                4 => Domain::Int.number(choices),
                5 => choices.pick(&[1.0, -1.0, 0.0, 2.0, -2.0, 3.0, 7.0, 10.0, 1000.0]),
                _ => choices.pick(&[power, power - 1.0, -power, power + 1.0, f64::from(count)]),
            },
        })
    }
}
