import type { Plugin } from 'esbuild';

const GENERATED_INDEX = /@kubernetes[\\/]client-node[\\/]dist[\\/]gen[\\/]index\.js$/;

const USED_EXPORTS = `
export { createConfiguration } from './configuration.js';
export { ServerConfiguration } from './servers.js';
`;

/**
 * Omits the generated API models of @kubernetes/client-node (340 KB). Its kubeconfig loader imports two names through
 * their index, and tree shaking does not remove the rest from a dynamically imported module. The plugin reduces that
 * index to those two exports, so the build fails if a later version of the library imports another.
 */
export function createOmitKubernetesApisPlugin(): Plugin {
  return {
    name: 'omit-kubernetes-apis',
    setup({ onLoad }) {
      onLoad({ filter: GENERATED_INDEX }, () => ({ contents: USED_EXPORTS }));
    },
  };
}
