//! Kernels that are statements: expands a rule of the grammar, and fills in its holes.

use super::function::{Builder, Upset, WARM_LANES};
use super::grammar::{Phrase, Piece, Place, RULES};
use super::idiom::Sort;
use super::term::Term;
use super::values::Domain;

/// Past this depth a rule takes its first alternative, which does not recur.
const MAX_DEPTH: usize = 5;

/// How a kernel meets its change.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Timing {
    Never,
    /// During the warm-up, so that the compiled code has to cope with both.
    Early,
    /// After it, so that the compiled code has to give up.
    Late,
}

/// The state of one kernel.
struct Kernel<'a> {
    result: &'a str,
    prefix: String,
    timing: Timing,
    upset: Upset,
    remembered: Vec<(&'static str, char, String)>,
    change: String,
    depth: usize,
}

impl Builder<'_, '_> {
    /// Statements that assign to `result`.
    pub(super) fn shape(&mut self, rule: &'static str, result: &str, is_target: bool) -> String {
        let timing = self.choices.pick(&[Timing::Never, Timing::Early]);
        let mut kernel = Kernel {
            result,
            prefix: self.fresh_global(),
            timing: if is_target { Timing::Late } else { timing },
            upset: Upset {
                lane: self.choices.below(WARM_LANES),
                ..Upset::default()
            },
            remembered: Vec::new(),
            change: String::new(),
            depth: 0,
        };
        let text = self.rule(rule, &mut kernel);
        match kernel.timing {
            Timing::Never => {}
            Timing::Early => self.before += &kernel.change,
            Timing::Late => {
                self.change += &kernel.change;
                self.upsets.push(kernel.upset);
            }
        }
        text + "\n"
    }

    fn rule(&mut self, name: &str, kernel: &mut Kernel) -> String {
        let all = RULES
            .get(name)
            .unwrap_or_else(|| panic!("the grammar has no rule {name}"));
        let allowed: Vec<_> = all
            .iter()
            .filter(|it| self.options.modern || !it.modern)
            .collect();
        let alternative = if kernel.depth >= MAX_DEPTH && name == "stmt" {
            allowed[0]
        } else {
            self.choices.pick(&allowed)
        };
        kernel.depth += 1;
        let mut lines = Vec::new();
        for (place, phrase) in &alternative.lines {
            let line = self.phrase(phrase, kernel);
            match place {
                Place::Here => lines.push(line),
                Place::Before => self.before.extend([&line, "\n"]),
                Place::Change => kernel.change.extend([&line, "\n"]),
            }
        }
        kernel.depth -= 1;
        lines.join("\n")
    }

    fn phrase(&mut self, phrase: &Phrase, kernel: &mut Kernel) -> String {
        let mut text = String::new();
        for piece in phrase {
            match piece {
                Piece::Text(plain) => text += plain,
                Piece::Global => text += &kernel.prefix,
                Piece::Choice(phrases) => {
                    let chosen = &phrases[self.choices.below(phrases.len())];
                    text += self.phrase(chosen, kernel).trim();
                }
                Piece::Use(name, None, arguments) => text += &self.hole(name, arguments, kernel),
                Piece::Use(name, Some(digit), arguments) => {
                    let known = kernel
                        .remembered
                        .iter()
                        .find(|it| (it.0, it.1) == (*name, *digit));
                    let filled = known
                        .map(|it| it.2.clone())
                        .unwrap_or_else(|| self.hole(name, arguments, kernel));
                    text += &filled;
                    kernel.remembered.push((name, *digit, filled));
                }
            }
        }
        text
    }

    fn hole(&mut self, name: &str, arguments: &[Phrase], kernel: &mut Kernel) -> String {
        let term = match name {
            "v" => return kernel.result.to_owned(),
            "same" => return self.phrase(&arguments[0], kernel),
            "vary" => return self.varying(&arguments[0], &arguments[1], kernel),
            "lane" => self.lane(),
            "test" => self.test(),
            "int" => self.small_term(Sort::Int),
            "num" => self.small_term(Sort::Number),
            "any" => self.small_term(Sort::Any),
            "str" => self.leaf(Sort::String),
            "f" => self.over(arguments, Sort::Number, kernel),
            "is" => self.over(arguments, Sort::Test, kernel),
            _ if let [letter] = *name.as_bytes() => self.constant(letter.into()),
            _ => return self.rule(name, kernel),
        };
        self.finish(&term)
    }

    fn small_term(&mut self, sort: Sort) -> Term {
        let (leaf, operators) = (self.leaf(sort), self.choices.pick(&[0, 0, 1, 2]));
        self.grow(leaf, operators, (operators > 0).then_some(sort))
    }

    /// An expression over a shape's own variables. They have many values in one call, so the
    /// expression is drawn to suit typical ones.
    fn over(&mut self, arguments: &[Phrase], sort: Sort, kernel: &mut Kernel) -> Term {
        let typical = arguments.iter().map(|argument| {
            let text = self.phrase(argument, kernel);
            let domain = if matches!(text.trim(), "i" | "j") {
                Domain::Tiny
            } else {
                self.choices.pick(self.climate)
            };
            Term::new(&format!("({text})"), self.column(domain))
        });
        let operands: Vec<_> = typical.collect();
        self.combine(&operands, sort)
    }

    /// A new parameter, whose arguments are usual or changed ones as the kernel's timing says.
    fn varying(&mut self, usual: &Phrase, changed: &Phrase, kernel: &mut Kernel) -> String {
        let warm = (0..WARM_LANES).map(|lane| {
            let is_changed = kernel.timing == Timing::Early && lane % 3 == 1;
            self.phrase(if is_changed { changed } else { usual }, kernel)
        });
        let warm = warm.collect();
        let number = self.parameter(warm, None);
        // A kernel with several such parameters meets their changes alone as well as together.
        if kernel.timing == Timing::Late
            && (kernel.upset.arguments.is_empty() || self.choices.percent(50))
        {
            let argument = self.phrase(changed, kernel);
            kernel.upset.arguments.push((number, argument));
        }
        format!("p{number}")
    }
}
