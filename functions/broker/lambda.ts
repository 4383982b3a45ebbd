import { createGatewayHandler } from '../../shared/platform/lambda/gateway.ts';
import { flushAuditBeforeResponse } from '../../shared/platform/lambda/invocation.ts';
import { lazyKmsDecryptor } from '../../shared/platform/lambda/lazy-decryptor.ts';
import { createServices } from '../../shared/platform/lambda/services.ts';
import { createApp } from './app.ts';

const services = createServices('broker', ['federation']);
const app = createApp({ ...services, decryptor: lazyKmsDecryptor });

export const handler = createGatewayHandler(flushAuditBeforeResponse(services, app.fetch));
