/** Formats the generated reference pages. */

/** Formats a Markdown table, or returns the empty string if `rows` is empty. */
export function formatTable(headings, rows) {
  if (rows.length === 0) return '';
  const separatorRow = headings.map(() => '---');
  return [headings, separatorRow, ...rows].map(formatTableRow).join('\n');
}

/** Joins the non-empty `blocks`, each of which is a string or an array of strings, with blank lines. */
export function formatPage(...blocks) {
  return `${blocks.flat().filter(Boolean).join('\n\n')}\n`;
}

function formatTableRow(cells) {
  const escapedCells = cells.map((cell) => cell.replaceAll('|', '\\|'));
  return `| ${escapedCells.join(' | ')} |`;
}
