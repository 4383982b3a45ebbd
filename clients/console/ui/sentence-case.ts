/**
 * Capitalizes a message of the hub, which starts in lower case. A `message` whose first word has characters other than
 * lower-case letters, such as a field path or a URL, is returned unchanged.
 */
export function toSentenceCase(message: string): string {
  return message.replace(/^[a-z](?=[a-z]* )/, (firstLetter) => firstLetter.toUpperCase());
}
