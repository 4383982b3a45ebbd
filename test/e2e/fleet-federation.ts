/** The minimal federation resources with which the broker serves one secret. */
import { dirname } from 'node:path';
import { sendRequest } from '../lab/request.ts';
import { createTempFile } from '../lab/temp-files.ts';

const API_VERSION = 'federation.secureguard.io/v1alpha1';

export const createSecretsDirectory = () => dirname(createTempFile('password', 'hunter2'));

/** Returns a FederationServer that trusts `issuer`, and the ClusterSecretStore that it exposes. */
export function buildFederation(issuer, provider: object = { directory: {} }) {
  const spec = {
    trustedIssuers: [{ name: 'ci', issuerURL: issuer.url, jwks: issuer.getJwks() }],
    exposedStores: [{ name: 'files', secretStoreRef: { kind: 'ClusterSecretStore', name: 'files' } }],
  };
  return {
    server: { apiVersion: API_VERSION, kind: 'FederationServer', metadata: { name: 'default' }, spec },
    store: {
      apiVersion: 'external-secrets.io/v1',
      kind: 'ClusterSecretStore',
      metadata: { name: 'files' },
      spec: { provider },
    },
  };
}

export function buildPolicy(name, subject = 'job') {
  const spec = { identity: { oidc: { issuer: 'ci', subject } }, allow: [{ store: 'files', keys: ['password'] }] };
  return { apiVersion: API_VERSION, kind: 'FederationAuthorization', metadata: { name }, spec };
}

export async function readSecret(hub, issuer) {
  const headers = { 'x-workload-token': await issuer.signToken({ sub: 'job', aud: 'secureguard-federation' }) };
  const { status, body } = await sendRequest(`${hub.url}/secretstore/files/secrets/password`, { headers, body: {} });
  return { status, value: body.value };
}
