//! The Lua expressions that JBeam has after `$=`.

use std::collections::HashMap;

use super::syntax::Scalar::{self, Nil, Number, Text, Truth};

/// By name, with its `$`.
pub type Variables = HashMap<String, Scalar>;

/// An error says why there is no value. It counts only if that value is used.
pub type Outcome = Result<Scalar, String>;

const DEEPEST: usize = 64;

/// Of an expression, in bytes. A modifier's is worked out for each row.
const LONGEST_EXPRESSION: usize = 4096;

/// Of a text, in bytes. A modifier's is copied to each row, and each variable could double the last.
const LONGEST_TEXT: usize = 256;

pub fn text_value(text: &str) -> Outcome {
    if text.len() > LONGEST_TEXT {
        Err(format!("it is longer than {LONGEST_TEXT} bytes"))
    } else {
        Ok(Text(text.into()))
    }
}

/// Each with how tightly it binds on its left and on its right. One that starts another comes after it.
#[rustfmt::skip]
const OPERATORS: [(&str, u8, u8); 16] = [
    ("or", 1, 1), ("and", 2, 2), ("==", 3, 3), ("~=", 3, 3), ("!=", 3, 3), ("<=", 3, 3), (">=", 3, 3), ("<", 3, 3),
    (">", 3, 3), ("..", 5, 4), ("+", 6, 6), ("-", 6, 6), ("*", 7, 7), ("/", 7, 7), ("%", 7, 7), ("^", 10, 9),
];
const UNARY: u8 = 8;

struct Parser<'a> {
    rest: &'a str,
    variables: [&'a Variables; 2],
    /// The last variable that was found not to be declared.
    undeclared: Option<&'a str>,
}

/// A variable is sought in the first of these, and then in the second. One that is in neither is nil, which an expression may
/// test for.
pub fn evaluate(text: &str, variables: [&Variables; 2]) -> Outcome {
    if text.len() > LONGEST_EXPRESSION {
        return Err(format!("it is longer than {LONGEST_EXPRESSION} bytes"));
    }
    let mut parser = Parser { rest: text, variables, undeclared: None };
    let parsed = parser.expression(0, 0).filter(|_| parser.rest.trim().is_empty());
    match (parsed.ok_or("it is not an expression that Sinew can read")?, parser.undeclared) {
        (Ok(Nil) | Err(_), Some(name)) => Err(format!("the variable `{name}` is not declared")),
        (outcome, _) => outcome,
    }
}

fn is_true(value: &Scalar) -> bool {
    !matches!(value, Nil | Truth(false))
}

fn number(value: Outcome) -> Result<f64, String> {
    match value? {
        Number(number) => Some(number),
        Text(text) => text.trim().parse().ok(),
        _ => None,
    }
    .ok_or_else(|| "it does arithmetic on what is no number".to_owned())
}

impl<'a> Parser<'a> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, mut belongs: impl FnMut(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|letter| !belongs(letter)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    /// Takes operators that bind more tightly than `floor`. `None` if it is not well formed.
    fn expression(&mut self, floor: u8, depth: usize) -> Option<Outcome> {
        let mut left = (depth < DEEPEST).then(|| self.operand(depth + 1))??;
        while let Some((operator, _, right)) = OPERATORS
            .into_iter()
            .find(|operator| self.rest.trim_start().starts_with(operator.0))
            .filter(|operator| operator.1 > floor)
        {
            self.eat(operator);
            left = apply(operator, left, self.expression(right, depth + 1)?);
        }
        Some(left)
    }

    fn operand(&mut self, depth: usize) -> Option<Outcome> {
        self.rest = self.rest.trim_start();
        let first = self.rest.chars().next()?;
        if self.eat("(") {
            return self.expression(0, depth).filter(|_| self.eat(")"));
        } else if self.eat("-") {
            return Some(number(self.expression(UNARY, depth)?).map(|number| Number(-number)));
        } else if self.eat("'") || self.eat("\"") {
            let text = self.take_while(|letter| letter != first);
            return self.eat(&first.to_string()).then(|| text_value(text));
        } else if first.is_ascii_digit() || first == '.' {
            let mut last = ' ';
            let belongs = |letter: char| {
                let signs_exponent = "+-".contains(letter) & "eE".contains(std::mem::replace(&mut last, letter));
                letter.is_ascii_digit() || ".eE".contains(letter) || signs_exponent
            };
            return Some(Ok(Number(self.take_while(belongs).parse().ok()?)));
        }
        self.eat("math.");
        Some(Ok(match self.take_while(|letter| letter.is_alphanumeric() || "$_".contains(letter)) {
            "nil" => Nil,
            "true" => Truth(true),
            "false" => Truth(false),
            "pi" => Number(std::f64::consts::PI),
            "huge" | "FLT_MAX" => Number(f64::INFINITY),
            "not" => return Some(self.expression(UNARY, depth)?.map(|value| Truth(!is_true(&value)))),
            name if name.starts_with('$') => {
                self.variables.iter().find_map(|own| own.get(name)).cloned().unwrap_or_else(|| {
                    self.undeclared = Some(name);
                    Nil
                })
            }
            name => {
                let mut arguments = self.eat("(").then(Vec::new)?;
                while !self.eat(")") {
                    (arguments.is_empty() || self.eat(",")).then_some(())?;
                    arguments.push(self.expression(0, depth)?);
                }
                return Some(call(name, arguments));
            }
        }))
    }
}

fn apply(operator: &str, left: Outcome, right: Outcome) -> Outcome {
    let text = |value: Outcome| {
        if let Ok(Text(text)) = value { Ok(text) } else { number(value).map(|number| number.to_string()) }
    };
    match operator {
        "or" | "and" => left.and_then(|left| if is_true(&left) == (operator == "or") { Ok(left) } else { right }),
        "==" | "~=" | "!=" => Ok(Truth((left? == right?) == (operator == "=="))),
        ".." => text_value(&(text(left)? + &text(right)?)),
        _ => {
            let (a, b) = (number(left)?, number(right)?);
            Ok(match operator {
                "<" => Truth(a < b),
                ">" => Truth(a > b),
                "<=" => Truth(a <= b),
                ">=" => Truth(a >= b),
                "+" => Number(a + b),
                "-" => Number(a - b),
                "*" => Number(a * b),
                "/" => Number(a / b),
                "%" => Number(a - (a / b).floor() * b),
                _ => Number(libm::pow(a, b)),
            })
        }
    }
}

fn call(name: &str, mut arguments: Vec<Outcome>) -> Outcome {
    if name == "case" && arguments.len() > 1 {
        let choice = match arguments[0].clone()? {
            Number(index) if index >= 1.0 => index as usize,
            Truth(true) => 1,
            Truth(false) | Nil => 2,
            _ => usize::MAX,
        };
        return arguments.swap_remove(choice.min(arguments.len() - 1));
    }
    Ok(Number(match (name, &arguments.into_iter().map(number).collect::<Result<Vec<_>, _>>()?[..]) {
        ("min", &[first, ref rest @ ..]) => rest.iter().copied().fold(first, f64::min),
        ("max", &[first, ref rest @ ..]) => rest.iter().copied().fold(first, f64::max),
        ("clamp", &[x, least, most]) => x.max(least).min(most),
        ("pow", &[x, y]) => libm::pow(x, y),
        ("abs", &[x]) => x.abs(),
        ("sqrt", &[x]) => x.sqrt(),
        ("square", &[x]) => x * x,
        ("floor", &[x]) => x.floor(),
        ("ceil", &[x]) => x.ceil(),
        ("round", &[x]) => x.round(),
        ("rad", &[x]) => x.to_radians(),
        ("deg", &[x]) => x.to_degrees(),
        ("sin", &[x]) => libm::sin(x),
        ("cos", &[x]) => libm::cos(x),
        ("tan", &[x]) => libm::tan(x),
        ("asin", &[x]) => libm::asin(x),
        ("acos", &[x]) => libm::acos(x),
        ("atan", &[x]) => libm::atan(x),
        ("atan2", &[y, x]) => libm::atan2(y, x),
        ("sinh", &[x]) => libm::sinh(x),
        ("cosh", &[x]) => libm::cosh(x),
        ("tanh", &[x]) => libm::tanh(x),
        ("exp", &[x]) => libm::exp(x),
        ("log", &[x]) => libm::log(x),
        ("log10", &[x]) => libm::log10(x),
        ("fmod", &[x, y]) => libm::fmod(x, y),
        ("sign", &[x]) => f64::from(x > 0.0) - f64::from(x < 0.0),
        ("smoothstep", &[x]) => x.clamp(0.0, 1.0).powi(2) * (3.0 - 2.0 * x.clamp(0.0, 1.0)),
        _ => return Err(format!("Sinew has no function `{name}` of those arguments")),
    }))
}
