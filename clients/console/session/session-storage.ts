/**
 * The session is stored as JSON in this tab's sessionStorage. There is no cookie, so another site cannot send requests
 * as the user.
 */
import type { LoginIssuer } from '../../../shared/domain/identity/login-issuer.ts';

const SESSION_STORAGE_KEY = 'fleetgate.session';

export interface ConsoleSession {
  token: string;
  /** Absent if the issuer sent no refresh token, or if the user entered `token` directly. */
  renewal?: SessionRenewal;
}

export interface SessionRenewal {
  issuer: LoginIssuer;
  refreshToken: string;
  /** The time after which `token` is renewed, in milliseconds since the epoch on this browser's clock. */
  dueAt: number;
}

export function readSession(): ConsoleSession | undefined {
  return JSON.parse(sessionStorage.getItem(SESSION_STORAGE_KEY) ?? 'null') ?? undefined;
}

export function saveSession(session: ConsoleSession): void {
  sessionStorage.setItem(SESSION_STORAGE_KEY, JSON.stringify(session));
}

export function deleteSession(): void {
  sessionStorage.removeItem(SESSION_STORAGE_KEY);
}
