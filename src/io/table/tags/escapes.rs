//! The backslash escapes of Python's strings, which include those that R and PostgreSQL print.

/// `None` for a raw line end, a named character, or a code that is no character. An unknown escape
/// stays as it is, as in Python.
pub(super) fn unescaped(mut rest: &str) -> Option<String> {
    if rest.contains(['\n', '\r']) {
        return None;
    }
    let mut text = String::with_capacity(rest.len());
    while let Some((plain, escape)) = rest.split_once('\\') {
        let hexadecimal = |count: usize| {
            let digits = escape.get(1..=count)?;
            let is_code = digits.bytes().all(|it| it.is_ascii_hexdigit());
            Some((
                u32::from_str_radix(digits, 16).ok().filter(|_| is_code)?,
                count + 1,
            ))
        };
        let code_and_length = match escape.chars().next()? {
            'N' if escape.starts_with("N{") => return None,
            'x' => hexadecimal(2),
            'u' => hexadecimal(4),
            'U' => hexadecimal(8),
            '0'..='7' => {
                let digits = escape.chars().take(3).map_while(|it| it.to_digit(8));
                Some(digits.fold((0, 0), |(code, length), it| (8 * code + it, length + 1)))
            }
            letter => (r#"abtnvfr\'""#.find(letter))
                .map(|at| (b"\x07\x08\t\n\x0b\x0c\r\\'\""[at].into(), 1)),
        };
        let (code, length) = code_and_length.unwrap_or(('\\'.into(), 0));
        text += plain;
        text.push(char::from_u32(code)?);
        rest = &escape[length..];
    }
    Some(text + rest)
}
