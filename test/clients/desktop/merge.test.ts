import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { mergeKubeconfig } from '../../../clients/desktop/kubeconfig/merge.ts';
import { buildKubeconfig } from './kubeconfigs.ts';

const MERGE_OPTIONS = { owner: 'example:prod' };
const MOVED_KUBECONFIG = buildKubeconfig('prod', { server: 'https://new.example.com' });
const REGISTERED_KUBECONFIG = mergeKubeconfig('', buildKubeconfig('prod'), MERGE_OPTIONS);
const listNames = (text, list) => parse(text)[list].map(({ name }) => name);

describe('collisions', () => {
  it.each(['cluster', 'context', 'user'])('does not replace a foreign %s', (kind) => {
    const existing = JSON.stringify({ [`${kind}s`]: [{ name: 'prod', [kind]: { different: true } }] });
    expect(() => mergeKubeconfig(existing, MOVED_KUBECONFIG, MERGE_OPTIONS)).toThrow(
      `already has a ${kind} named "prod"`,
    );
  });

  it('names the other owner', () => {
    expect(() => mergeKubeconfig(REGISTERED_KUBECONFIG, MOVED_KUBECONFIG, { owner: 'other' })).toThrow(
      'from example:prod',
    );
  });

  it('names the other file', () => {
    const otherFiles = { '/home/alice/work.yaml': buildKubeconfig('prod') };
    expect(() => mergeKubeconfig('', MOVED_KUBECONFIG, { otherFiles })).toThrow('/home/alice/work.yaml already has');
  });

  it('does not add the missing cluster of a foreign context, which would receive the token of that context', () => {
    const existing = 'contexts: [{name: old, context: {cluster: prod, user: me}}]';
    expect(() => mergeKubeconfig(existing, MOVED_KUBECONFIG, MERGE_OPTIONS)).toThrow('would redirect it');
  });

  it('does not take ownership of equal entries, and never prunes them', () => {
    const existing = buildKubeconfig('prod');
    expect(mergeKubeconfig(existing, existing, MERGE_OPTIONS)).toBe(existing);
    expect(mergeKubeconfig(existing, '', MERGE_OPTIONS)).toBe(existing);
  });

  it('only adds when there is no owner', () => {
    const merged = mergeKubeconfig(buildKubeconfig('dev'), buildKubeconfig('prod'));
    expect(listNames(merged, 'contexts')).toEqual(['dev', 'prod']);
    expect(() => mergeKubeconfig(merged, MOVED_KUBECONFIG)).toThrow('with other settings');
  });
});

describe('an owned entry', () => {
  it('keeps its comments and unknown fields through an update', () => {
    const edited = REGISTERED_KUBECONFIG.replace(
      /server: .*/,
      '$& # the old address\n    # asked for by IT\n    x-note: "#1"\n    x-tries: 0',
    );
    const merged = mergeKubeconfig(edited, MOVED_KUBECONFIG, MERGE_OPTIONS);
    expect(parse(merged).clusters[0].cluster).toMatchObject({
      server: 'https://new.example.com',
      'x-note': '#1',
      'x-tries': 0,
    });
    expect(merged.match(/# .*/g)).toEqual(['# the old address', '# asked for by IT']);
  });

  it('keeps a YAML 1.1 boolean a boolean', () => {
    const edited = REGISTERED_KUBECONFIG.replace(/server: .*/, '$&\n    disable-compression: yes');
    expect(
      parse(mergeKubeconfig(edited, MOVED_KUBECONFIG, MERGE_OPTIONS)).clusters[0].cluster['disable-compression'],
    ).toBe(true);
  });

  it('loses a field that its owner no longer sends', () => {
    const merged = mergeKubeconfig(
      REGISTERED_KUBECONFIG,
      buildKubeconfig('prod', { user: { exec: { command: 'x' } } }),
      MERGE_OPTIONS,
    );
    expect(parse(merged).users[0].user).toEqual({ exec: { command: 'x' }, extensions: expect.anything() });
  });

  it('is not changed when a foreign entry would change with it', () => {
    const aliased = `${REGISTERED_KUBECONFIG.replace('  user:\n    token', '  user: &shared\n    token')}`.replace(
      /current-context/,
      '- name: copy\n  user: *shared\n$&',
    );
    const rotated = buildKubeconfig('prod', { user: { token: 'rotated' } });
    expect(() => mergeKubeconfig(aliased, rotated, MERGE_OPTIONS)).toThrow(
      'cannot be edited without changing other entries',
    );
  });
});

it('writes more than 20 MB, as the largest fleets require', () => {
  const cluster = { server: 'https://example.com', 'certificate-authority-data': 'Q0E9'.repeat(25_000) };
  const clusters = Array.from({ length: 210 }, (_, index) => ({ name: `c${index}`, cluster }));
  expect(mergeKubeconfig('', JSON.stringify({ clusters }), MERGE_OPTIONS).length).toBeGreaterThan(21e6);
});

describe('a malformed kubeconfig', () => {
  it.each([
    ['users:\n- name: a\n  user: {token: hunter2\nkind: [', /line 4/],
    ['- hunter2', /not a YAML mapping/],
    ['clusters: {hunter2: 1}', /clusters is not a list/],
    ['users: [hunter2]', /entry 1 of users is not a mapping/],
    ['users: [{name: a}, {name: a}]', /two users are named "a"/],
    ['kind: Secret', /its kind is not Config/],
  ])('is rejected without being quoted: %j', (existing, message) => {
    expect(() => mergeKubeconfig(existing, MOVED_KUBECONFIG)).toThrow(message);
    expect(() => mergeKubeconfig(existing, MOVED_KUBECONFIG)).not.toThrow(/hunter2/);
  });
});
