import { computeSubjectId, type Subject } from '../identity/subject.ts';

/** The partition holds a subject's grants and, for a disabled user, the account's item, so one query reads both. */
export function buildSubjectPartition(subject: Subject): string {
  return `grant#subject#${computeSubjectId(subject)}`;
}
