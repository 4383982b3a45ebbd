import { createAuthenticator } from '../../shared/domain/authentication/authenticator.ts';
import {
  type FetchHandler,
  flushAuditBeforeResponse,
  rejectSecretRequests,
} from '../../shared/platform/lambda/invocation.ts';
import { createServices, type TableLocation } from '../../shared/platform/lambda/services.ts';
import { createApp } from './app.ts';

/** Creates the review function's handler on AWS, which is the same in a region and at the edge. */
export function createAwsReviewHandler(proxyUrl: string, location?: TableLocation): FetchHandler {
  const services = createServices('review', ['spec', 'index'], location);
  const authenticate = createAuthenticator(services, 'reviewAudiences');
  const app = createApp({ ...services, authenticate, proxy: { url: proxyUrl } });
  return flushAuditBeforeResponse(services, rejectSecretRequests(services, app.fetch));
}
