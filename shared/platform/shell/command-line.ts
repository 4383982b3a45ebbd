/** Matches a word that needs no quotes. zsh expands a word that starts with `=`, and fish one that starts with `%`. */
const SAFE_WORD_PATTERN = /^[\w@+:,./-][\w@%+=:,./-]*$/;

/** A terminal interprets these as keystrokes, such as the one that clears the line, even between quotes. */
const CONTROL_CHARACTER_PATTERN = /(?![\t\n])\p{Cc}/gu;

/** Formats a command to paste into sh, bash, zsh or fish. Each of `words` is one argument, with no expansion. */
export function formatCommandLine(words: readonly string[]): string {
  return words.map((word) => (SAFE_WORD_PATTERN.test(word) ? word : quoteWord(word))).join(' ');
}

/** fish interprets a backslash even between single quotes, so a backslash is escaped outside them, like a quote. */
function quoteWord(word: string): string {
  const printableWord = word.replace(CONTROL_CHARACTER_PATTERN, '\ufffd');
  return `'${printableWord.replace(/['\\]/g, "'\\$&'")}'`;
}
