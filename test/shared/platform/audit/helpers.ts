/** A principal with characters that JSON or a search pattern must escape, and with text that imitates a record. */
export const SPECIAL_PRINCIPAL = 'zoë "q" \\ *\n{"audit":1,"principal":"bob"}';

export function buildEvent(requestId, fields = {}) {
  return { action: 'review', outcome: 'allowed', requestId: String(requestId), ...fields };
}

/** Returns the records of all pages of a search. */
export async function searchAllPages(reader, filter) {
  const records = [];
  let page;
  do {
    page = await reader.searchRecords({ ...filter, continue: page?.continue });
    records.push(...page.items);
  } while (page.continue);
  return records;
}

export async function searchRequestIds(reader, filter) {
  const records = await searchAllPages(reader, filter);
  return records.map(({ requestId }) => Number(requestId));
}
