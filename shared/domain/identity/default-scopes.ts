/** The scopes of a sign-in whose Issuer names none. */
export const DEFAULT_SCOPES = ['openid', 'profile', 'email'];
