/** These manifests are written for SecureGuard's broker, and must apply unchanged. */
export const SECUREGUARD_SAMPLES = `
apiVersion: federation.secureguard.io/v1alpha1
kind: FederationServer
metadata:
  name: default
spec:
  listen:
    port: 8443
    tls:
      secretRef: fed-server-tls
  trustedIssuers:
    - name: cluster-b
      issuerURL: https://oidc.cluster-b.example/sa
      audiences: [secureguard-federation]
  exposedStores:
    - name: prod-vault
      secretStoreRef:
        kind: ClusterSecretStore
        name: vault
        namespace: secrets-hub
---
apiVersion: federation.secureguard.io/v1alpha1
kind: FederationAuthorization
metadata:
  name: allow-cluster-b-app
spec:
  identity:
    kubernetes:
      issuer: cluster-b
      serviceAccount: app/eso-fetcher
  allow:
    - store: prod-vault
      keys:
        - db/*
        - api/stripe
`;
