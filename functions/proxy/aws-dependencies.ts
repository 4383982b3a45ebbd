import { createAuthenticator } from '../../shared/domain/authentication/authenticator.ts';
import type { ProxyDependencies } from '../../shared/domain/proxy/dependencies.ts';
import { lazyKmsDecryptor } from '../../shared/platform/lambda/lazy-decryptor.ts';
import { createServices } from '../../shared/platform/lambda/services.ts';

const services = createServices('proxy', ['spec']);

/** The Lambda function and the container use the same dependencies. */
export const dependencies: ProxyDependencies = {
  ...services,
  decryptor: lazyKmsDecryptor,
  authenticate: createAuthenticator(services, 'audiences'),
};
