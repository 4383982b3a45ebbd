import fc from 'fast-check';
import { expect, it } from 'vitest';
import { toCaBundlePem } from '../../../../shared/platform/outbound/ca-bundle.ts';
import { validateOutboundUrl } from '../../../../shared/platform/outbound/url-policy.ts';
import { createCa } from '../../../lab/certificates.ts';
import { generateText, SEEDED_RUNS } from '../../../lab/properties.ts';

it('accepts only an https URL to a non-loopback host, without credentials, query or fragment', () => {
  const fragments = ['a.example', 'localhost', '127.1', '[::1]', ...':@?#/\\. \t1'];
  const property = fc.property(fc.constantFrom('https://', 'http://'), generateText(...fragments), (scheme, rest) => {
    if (validateOutboundUrl(scheme + rest, { allowLoopback: false })) return;
    const url = new URL(scheme + rest);
    expect(url.href).toBe(`https://${url.host}${url.pathname}`);
    expect(url.hostname).not.toMatch(/^(localhost\.?|127(\.\d+){3}|\[::1\])$/);
  });
  fc.assert(property, { ...SEEDED_RUNS, numRuns: 3000 });
});

it('reads the same certificates from any formatting of a bundle', async () => {
  const pems = (await Promise.all([createCa(), createCa()])).map(({ cert }) => cert);
  const lineEndings = fc.constantFrom('\n', '\r\n', ' ', '\n    ');
  const property = fc.property(
    lineEndings,
    generateText('# a-b\n', '\ufeff', '\n'),
    fc.boolean(),
    (lineEnding, separator, isBase64) => {
      const text = pems.map((pem) => separator + pem.replaceAll('\n', lineEnding)).join('');
      expect(toCaBundlePem(isBase64 ? Buffer.from(text).toString('base64') : text)).toBe(pems.join(''));
    },
  );
  fc.assert(property, { ...SEEDED_RUNS, numRuns: 60 });
});
