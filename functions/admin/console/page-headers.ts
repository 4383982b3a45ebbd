/** A URL's host may contain `;`, `,` or `*`, each of which is syntax in a Content-Security-Policy. */
const SAFE_ORIGIN_PATTERN = /^https?:\/\/[a-z0-9.-]+(:\d+)?$/;

/**
 * Builds the security headers of the console's page. The page may load only its own files, may not create markup from
 * strings, and may connect only to the hub and to `signInOrigins`.
 */
export function buildPageHeaders(signInOrigins: string[]): Record<string, string> {
  const safeOrigins = new Set(signInOrigins.filter((origin) => SAFE_ORIGIN_PATTERN.test(origin)));
  const directives = [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    ["connect-src 'self'", ...safeOrigins].join(' '),
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ];
  return {
    'content-security-policy': directives.join('; '),
    'cross-origin-opener-policy': 'same-origin',
    'referrer-policy': 'no-referrer',
  };
}
