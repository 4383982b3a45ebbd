import { expect, test } from 'vitest';
import { computeSubjectId, listSubjects } from '../../../../shared/domain/identity/subject.ts';

test('equal names are different subjects under another issuer or kind', () => {
  const subjects = ['corp', 'partner'].flatMap((issuer) => listSubjects({ issuer, username: 'ops', groups: ['ops'] }));
  expect(new Set(subjects.map(computeSubjectId)).size).toBe(4);
});
