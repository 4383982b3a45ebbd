/** Returns the rows whose searchable values contain every word of `search`, ignoring case. */
export function filterBySearch<Row>(
  rows: Row[],
  search: string | undefined,
  getSearchableValues: (row: Row) => unknown[],
): Row[] {
  const searchTerms = search?.toLowerCase().match(/\S+/g);
  if (!searchTerms) return rows;
  return rows.filter((row) => {
    const text = getSearchableValues(row).join(' ').toLowerCase();
    return searchTerms.every((term) => text.includes(term));
  });
}
