import { expect, test } from 'vitest';
import { findPrefixMismatches } from '../../../../shared/domain/doctor/prefixes.ts';

const ALICE = { issuer: 'corp', username: 'alice@example.com', groups: ['admins', 'system:authenticated'] };
const PARTNER_IDENTITY = { issuer: 'partner', usernamePrefix: 'partner:' };

/** Each of `subjects` is `<kind> <name>`, and each result is `<field>=<prefix in the bindings>`. */
function listMismatches(prefixes, subjects, user?) {
  const identity = { issuer: 'corp', ...prefixes };
  const boundSubjects = subjects.map((subject) => {
    const [kind, name] = subject.split(' ');
    return { kind, name };
  });
  const mismatches = findPrefixMismatches(identity, [identity, PARTNER_IDENTITY], boundSubjects, user);
  return mismatches.map(({ field, boundPrefix }) => `${field}=${boundPrefix}`);
}

test.each([
  [{}, ['User oidc:alice@example.com', 'Group sso:admins'], ['usernamePrefix=oidc:', 'groupsPrefix=sso:']],
  [{}, ['User https://sso.example.com#alice@example.com'], ['usernamePrefix=https://sso.example.com#']],
  [{ usernamePrefix: 'oidc:' }, ['User alice@example.com'], ['usernamePrefix=']],
  [{ usernamePrefix: 'oidc' }, ['User oidc:alice@example.com'], ['usernamePrefix=oidc:']],
  [{ usernamePrefix: 'oidc:' }, ['User oidc:alice@example.com'], []],
  [{}, ['User malice@example.com', 'Group db-admins', 'User oidc:admins', 'User oidc:bob@example.com'], []],
  [{}, ['User partner:alice@example.com', 'User fleetgate:user:corp:alice@example.com'], []],
  [{ groupsPrefix: 'oidc:' }, ['Group system:authenticated', 'Group kubeadm:admins'], []],
])('for one user, with %j and bindings for %j', (prefixes, subjects, expected) => {
  expect(listMismatches(prefixes, subjects, ALICE)).toEqual(expected);
});

test.each([
  [{}, ['Group oidc:devs'], ['groupsPrefix=oidc:']],
  [{ usernamePrefix: 'oidc:' }, ['User bob@example.com'], ['usernamePrefix=']],
  [{ usernamePrefix: 'oidc:' }, ['User bob@example.com', 'User oidc:carol'], []],
  [{ usernamePrefix: 'oidc:' }, ['User kubernetes-admin', 'User system:kube-proxy'], []],
  [{}, ['User bob@example.com', 'Group team:a'], []],
])('for anyone, with %j and bindings for %j', (prefixes, subjects, expected) => {
  expect(listMismatches(prefixes, subjects)).toEqual(expected);
});
