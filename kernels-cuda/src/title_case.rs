//! Unicode's title-case mapping, which std lacks. It is derived from std's upper case, so that both
//! have one version of Unicode.

/// Calls `emit` with each character of the title case of `c`.
pub fn title_case(c: char, mut emit: impl FnMut(char)) {
    const IOTA_SUBSCRIPT: char = '\u{345}';
    match c {
        'Ǆ'..='ǆ' => emit('ǅ'),
        'Ǉ'..='ǉ' => emit('ǈ'),
        'Ǌ'..='ǌ' => emit('ǋ'),
        'Ǳ'..='ǳ' => emit('ǲ'),
        // Georgian has capitals, but starts no word with one.
        '\u{10D0}'..='\u{10FF}' => emit(c),
        // An iota under a Greek vowel stays there, where upper case writes it out.
        '\u{1F80}'..='\u{1FAF}' => emit(char::from_u32(u32::from(c) | 8).unwrap_or(c)),
        '\u{1FB3}' | '\u{1FBC}' => emit('\u{1FBC}'),
        '\u{1FC3}' | '\u{1FCC}' => emit('\u{1FCC}'),
        '\u{1FF3}' | '\u{1FFC}' => emit('\u{1FFC}'),
        _ => {
            // Of several characters, as of `ß` or `ﬁ`, only the first letter stays a capital.
            let mut has_capital = false;
            for upper in c.to_uppercase() {
                match upper {
                    '\u{399}' if has_capital => emit(IOTA_SUBSCRIPT),
                    _ if has_capital => upper.to_lowercase().for_each(&mut emit),
                    _ => emit(upper),
                }
                has_capital |= upper.is_uppercase();
            }
        }
    }
}
