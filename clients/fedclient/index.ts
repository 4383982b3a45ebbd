export { createFedclient, type Fedclient, type FedclientOptions, type SecretReference } from './client.ts';
export { FedclientError } from './errors.ts';
export type { KubeTokenOptions } from './mint-token.ts';
export { writeSecretFile } from './output.ts';
export { fileToken, githubActionsToken, kubeToken, staticToken, type TokenSource } from './token-sources.ts';
export { type WatchOptions, watchSecret } from './watch.ts';
