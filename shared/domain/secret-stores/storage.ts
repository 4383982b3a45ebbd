/** How the two kinds are stored. The broker reads them through these constants without loading their schemas. */

export const SECRET_STORE_STORAGE = { kind: 'SecretStore', keyClass: 'federation' } as const;

export const CLUSTER_SECRET_STORE_STORAGE = { kind: 'ClusterSecretStore', keyClass: 'federation' } as const;
