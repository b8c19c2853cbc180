//! Cuts a rig's text into tokens, passing over spaces and comments.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A bracket, a comma or a colon.
    Mark(u8),
    /// Text in double quotes, with them.
    Quoted,
    /// Text that has no closing quote on its line.
    OpenQuote,
    OpenComment,
    /// Anything else, such as a number.
    Word,
    End,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    /// In bytes.
    pub start: usize,
    pub text: &'a str,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is(&self, mark: u8) -> bool {
        self.kind == Kind::Mark(mark)
    }
}

pub struct Tokens<'a> {
    pub text: &'a str,
    at: usize,
}

impl<'a> Tokens<'a> {
    /// `at` must not be within a token or a comment.
    pub fn new(text: &'a str, at: usize) -> Self {
        Self { text, at }
    }

    #[inline]
    pub fn take(&mut self) -> Token<'a> {
        self.skip_gap();
        let (start, rest) = (self.at, &self.text[self.at..]);
        let (kind, length) = match rest.as_bytes() {
            [] => (Kind::End, 0),
            &[mark @ (b'{' | b'}' | b'[' | b']' | b',' | b':' | b';'), ..] => (Kind::Mark(mark), 1),
            [b'/', b'*', ..] => (Kind::OpenComment, rest.len()),
            [b'"', ..] => quoted(rest.as_bytes()),
            _ => (Kind::Word, word_length(rest)),
        };
        self.at += length;
        Token { kind, start, text: &rest[..length] }
    }

    /// Passes over the rest of the value that starts with `first`.
    pub fn skip_value(&mut self, first: Token) {
        let (mut kind, mut depth) = (first.kind, 0);
        loop {
            match kind {
                Kind::Mark(b'{' | b'[') => depth += 1,
                Kind::Mark(b'}' | b']') => depth -= 1,
                _ => {}
            }
            if depth <= 0 || kind == Kind::End {
                return;
            }
            kind = self.take().kind;
        }
    }

    fn skip_gap(&mut self) {
        loop {
            self.at +=
                self.text.as_bytes()[self.at..].iter().take_while(|byte| matches!(byte, b' ' | b'\t'..=b'\r')).count();
            let rest = &self.text[self.at..];
            let length = match rest.as_bytes() {
                [b'/', b'/', ..] => rest.find('\n').or(Some(rest.len())),
                [b'/', b'*', ..] => rest[2..].find("*/").map(|inside| inside + 4),
                [0x80..=0xff, ..] => rest.chars().next().filter(|&letter| is_space(letter)).map(char::len_utf8),
                _ => None,
            };
            let Some(length) = length else { return };
            self.at += length;
        }
    }
}

/// Text that is pasted from a web page has spaces that do not break, or have no width.
fn is_space(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, '\u{200b}' | '\u{feff}')
}

fn quoted(bytes: &[u8]) -> (Kind, usize) {
    let mut escaped = false;
    for (at, &byte) in bytes.iter().enumerate().skip(1) {
        match byte {
            b'\n' => return (Kind::OpenQuote, at),
            b'"' if !escaped => return (Kind::Quoted, at + 1),
            _ => escaped = byte == b'\\' && !escaped,
        }
    }
    (Kind::OpenQuote, bytes.len())
}

fn word_length(text: &str) -> usize {
    let ends = |&(at, letter): &(usize, char)| match letter {
        '{' | '}' | '[' | ']' | ',' | ':' | ';' | '"' => true,
        '/' => text[at + 1..].starts_with(['/', '*']),
        _ => is_space(letter),
    };
    // Most words are numbers, which need not be decoded.
    let plain = text.bytes().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-')).count();
    let mut others = text[plain..].char_indices().map(|(at, letter)| (plain + at, letter));
    others.find(ends).map_or(text.len(), |(at, _)| at)
}
