const SECRET_NAME_SUFFIX = '(?:token|secret|password|passwd|credential|signature|key|key-data|certificate-data)s?';
const SECRET_VARIABLE_NAME = new RegExp(`${SECRET_NAME_SUFFIX}$`, 'i');

/** A shorter value would also match ordinary text. */
const MIN_SECRET_LENGTH = 8;

const CREDENTIAL_PATTERNS = [
  // A PEM block, which may be truncated.
  /-----BEGIN [\s\S]*?(?:-----END [^-]*-----|$)/g,
  // The credentials of an Authorization header.
  /(?<=\b(?:Bearer|Basic) )[\w.~+/=-]{8,}/g,
  // The value of a field or parameter whose name indicates a secret.
  new RegExp(`(?<=${SECRET_NAME_SUFFIX}["']?(?:: ?| ?= ?))(?:"[^"\\n]*"|'[^'\\n]*'|[^\\s"',&]+)`, 'gi'),
  // The user name and password of a URL.
  /(?<=:\/\/)[^\s/@]+(?=@)/g,
  // A JWT, an EKS or Google token, or an AWS access key ID.
  /\b(?:eyJ|k8s-aws-v1\.|ya29\.|AKIA|ASIA)[\w.=-]{8,}/g,
  // A long base64 string.
  /[A-Za-z0-9+]{32}[A-Za-z0-9+/]*=*/g,
];

/** Redacts from `text` what looks like a credential, and the value of each variable whose name indicates a secret. */
export function redactCredentials(text: string, env: Readonly<Record<string, string | undefined>> = {}): string {
  let redactedText = text;
  for (const [name, value = ''] of Object.entries({ ...process.env, ...env })) {
    const isSecret = SECRET_VARIABLE_NAME.test(name) && value.length >= MIN_SECRET_LENGTH;
    if (isSecret) redactedText = redactedText.replaceAll(value, '[redacted]');
  }
  for (const pattern of CREDENTIAL_PATTERNS) redactedText = redactedText.replaceAll(pattern, '[redacted]');
  return redactedText;
}
