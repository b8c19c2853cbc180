//! Finds a JSON path, such as `bodies[0].nodes[1].name`, in a rig's text.

use super::tidy::unescaped;
use super::token::{Kind, Token, Tokens};

pub struct Spot<'a> {
    /// Of the key or the item, in bytes.
    pub at: usize,
    /// The first token of its value.
    pub value: Token<'a>,
}

/// Where the deepest part of the path that exists is. `None` if even the first does not.
pub fn locate<'a>(text: &'a str, mut path: &str) -> Option<Spot<'a>> {
    let (mut value, mut found) = (Tokens::new(text, 0).take(), None);
    loop {
        let inside = Tokens::new(text, value.end());
        let step = match value.kind {
            _ if path.is_empty() => None,
            Kind::Mark(b'{') => member(inside, path.strip_prefix('.').unwrap_or(path)),
            Kind::Mark(b'[') => item(inside, path),
            _ => None,
        };
        let Some((spot, rest)) = step else { return found };
        (value, path, found) = (spot.value, rest, Some(spot));
    }
}

/// The one with the longest key that starts the path, since a name may hold dots. Also returns the rest of the path.
fn member<'a, 'p>(mut tokens: Tokens<'a>, path: &'p str) -> Option<(Spot<'a>, &'p str)> {
    let mut best: Option<(Spot, &str)> = None;
    loop {
        let (key, _colon, value) = (tokens.take(), tokens.take(), tokens.take());
        if key.kind != Kind::Quoted {
            return best;
        }
        if let Some(rest) = unescaped(key.text).and_then(|key| path.strip_prefix(&key))
            && (rest.is_empty() || rest.starts_with(['.', '[']))
            && best.as_ref().is_none_or(|best| rest.len() < best.1.len())
        {
            best = Some((Spot { at: key.start, value }, rest));
        }
        tokens.skip_value(value);
        if !tokens.take().is(b',') {
            return best;
        }
    }
}

fn item<'a, 'p>(mut tokens: Tokens<'a>, path: &'p str) -> Option<(Spot<'a>, &'p str)> {
    let (index, rest) = path.strip_prefix('[')?.split_once(']')?;
    let mut value = tokens.take();
    for _ in 0..index.parse::<usize>().ok()? {
        tokens.skip_value(value);
        value = (!value.is(b']') && tokens.take().is(b',')).then(|| tokens.take())?;
    }
    (!value.is(b']')).then_some((Spot { at: value.start, value }, rest))
}
