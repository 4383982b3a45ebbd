import { describe, expect, test } from 'vitest';
import { toCaBundlePem } from '../../../../shared/platform/outbound/ca-bundle.ts';
import { createCa } from '../../../lab/certificates.ts';

describe('toCaBundlePem', async () => {
  const [first, second] = await Promise.all([createCa(), createCa()]);
  const bundle = first.cert + second.cert;
  const toBase64 = (text) => Buffer.from(text).toString('base64');

  test.each([
    ['PEM', bundle],
    ['base64', toBase64(bundle)],
    ['wrapped base64', toBase64(bundle).replace(/.{76}/g, '$&\n')],
    ['CRLF and a byte-order mark', `\ufeff${bundle.replaceAll('\n', '\r\n')}`],
    ['PEM that YAML folded onto one line', bundle.replaceAll('\n', ' ')],
    ['comments', `# root\n${first.cert}subject=CN = lab\n${second.cert}`],
  ])('reads %s', (_form, text) => expect(toCaBundlePem(text)).toBe(bundle));

  test.each([
    ['/etc/ssl/ca.pem', 'no certificate'],
    [bundle.slice(0, -200), 'certificate 2 of the CA bundle is truncated'],
    [first.cert + first.key, 'private key'],
  ])('names the defect of an invalid bundle (%#)', (text, expectedMessage) =>
    expect(() => toCaBundlePem(text)).toThrow(expectedMessage),
  );
});
