import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Identity } from '../../../shared/api/hub.ts';

export const IdentityContext = createContext<Identity>({ issuer: '', username: '', groups: [], role: 'none' });

export const useIdentity = () => useContext(IdentityContext);

/** This only selects the controls that a page shows. The hub authorizes each request itself. */
export const useIsAdmin = () => useIdentity().role === 'admin';

/**
 * An operator signed in with the local admin token. That identity has a placeholder in parentheses instead of an
 * Issuer's name, and therefore has no access to clusters.
 */
export const isOperator = ({ issuer }: Identity) => issuer.startsWith('(');
