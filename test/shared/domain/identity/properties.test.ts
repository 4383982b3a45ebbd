import fc from 'fast-check';
import { expect, it } from 'vitest';
import { buildCallerFromClaims, getClaim } from '../../../../shared/domain/identity/claims.ts';
import { parseRoleSubject } from '../../../../shared/domain/identity/roles.ts';
import { parseToken } from '../../../../shared/domain/identity/token.ts';
import { generateText, ignoreInvalidInput, SEEDED_RUNS } from '../../../lab/properties.ts';

const nameArbitrary = generateText('system:', 'serviceaccount:', 'masters', 'a', ':');
/** Generates mostly values of `arbitrary`, and sometimes any JSON value. */
const mixWithJson = (arbitrary) => fc.oneof({ arbitrary, weight: 4 }, { arbitrary: fc.jsonValue(), weight: 1 });

it('finds a nested claim by its path, even if its segments contain dots', () => {
  const segments = fc.array(fc.stringMatching(/^[a-c:/]{1,2}(\.[a-c]{1,2}){0,2}$/), { minLength: 1, maxLength: 5 });
  const property = fc.property(segments, (path) => {
    const claims = path.reduceRight((inner, segment) => ({ [segment]: inner }), 'found');
    return getClaim(claims, path.join('.')) === 'found';
  });
  fc.assert(property, SEEDED_RUNS);
});

it('never accepts a system: name from the claims of an oidc issuer', () => {
  const claims = fc.record({
    sub: mixWithJson(nameArbitrary),
    groups: mixWithJson(fc.array(nameArbitrary)),
    hd: mixWithJson(fc.constant('a')),
  });
  const issuer = { name: 'corp', type: 'oidc', requiredClaims: { hd: 'a' } };
  const property = fc.property(claims, (inputClaims) => {
    const caller = ignoreInvalidInput(() => buildCallerFromClaims(issuer, inputClaims));
    fc.pre(caller !== undefined);
    const reservedNames = [caller.username, ...caller.groups].filter((name) => name.startsWith('system:'));
    expect(reservedNames).toEqual(['system:authenticated']);
  });
  fc.assert(property, SEEDED_RUNS);
});

it('parses only tokens with an asymmetric algorithm and a future expiry', () => {
  const now = Date.parse('2027-01-01T00:00:00Z');
  const header = fc.record({
    alg: mixWithJson(fc.constantFrom('ES256', 'HS256', 'none')),
    kid: mixWithJson(nameArbitrary),
  });
  const claims = fc.record({
    iss: mixWithJson(nameArbitrary),
    exp: mixWithJson(fc.constantFrom(1, 1e11)),
    nbf: mixWithJson(fc.constant(0)),
  });
  const property = fc.property(header, claims, (...parts) => {
    const text = `${parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.')}.AA`;
    const token = ignoreInvalidInput(() => parseToken(text, now));
    fc.pre(token !== undefined);
    expect(token).toMatchObject({ header: { alg: 'ES256' }, iss: expect.any(String) });
    expect(token.expiresAt).toBeGreaterThan(now);
  });
  fc.assert(property, SEEDED_RUNS);
});

it("preserves an admin's whole name, whatever characters it contains", () => {
  const property = fc.property(generateText('user:', 'group:', ':', 'é', ' ', '/').filter(Boolean), (text) => {
    expect(parseRoleSubject(`corp:group:${text}`)).toEqual({ issuer: 'corp', kind: 'Group', name: text });
  });
  fc.assert(property, SEEDED_RUNS);
});
