import { lookup as systemLookup } from 'node:dns';
import http from 'node:http';
import https from 'node:https';
import type { LookupFunction } from 'node:net';
import { createSecureContext, type SecureContext } from 'node:tls';
import { LRUCache } from 'lru-cache';
import { FleetgateError, getErrorMessage } from '../errors/fleetgate-error.ts';
import { createAddressGuard, type NetworkSettings } from './address-guard.ts';
import { type BufferedRequestOptions, type OutboundResponse, sendBufferedRequest } from './buffered-request.ts';

export type { OutboundResponse };

/** This is below the idle timeout of common load balancers, so that the hub closes a pooled connection first. */
export const IDLE_CONNECTION_TIMEOUT_MS = 30_000;
const MAX_AGENT_COUNT = 1000;

/** All values are PEM. A `ca` replaces the system's roots. */
interface TlsOptions {
  ca?: string;
  cert?: string;
  key?: string;
}

/** The hub's client for URLs that an admin supplied. `createStreamClient` applies the same settings to streams. */
export interface Outbound extends Readonly<NetworkSettings> {
  /** Returns a response of any status, and follows no redirect. Throws `UpstreamFailed` if there is no response. */
  request(url: string | URL, options?: BufferedRequestOptions & TlsOptions): Promise<OutboundResponse>;
  close(): void;
}

export function createOutbound(settings: { allowLoopback: boolean; lookup?: LookupFunction }): Outbound {
  const network = { allowLoopback: settings.allowLoopback, lookup: settings.lookup ?? systemLookup };
  // An evicted agent needs no clean-up: it completes its requests, and its idle connections time out.
  const agents = new LRUCache<string, http.Agent>({ max: MAX_AGENT_COUNT });

  function getAgent(url: URL, { ca, cert, key }: TlsOptions): http.Agent {
    const tls = url.protocol === 'http:' ? undefined : { ca: ca || undefined, cert, key };
    const agentKey = buildAgentKey(tls);
    let agent = agents.get(agentKey);
    if (!agent) {
      agent = createGuardedAgent(network, tls);
      agents.set(agentKey, agent);
    }
    return agent;
  }

  return {
    ...network,

    async request(url, options = {}) {
      const parsedUrl = new URL(url);
      try {
        return await sendBufferedRequest(parsedUrl, getAgent(parsedUrl, options), options);
      } catch (cause) {
        // The message has only the origin, because a path or query can name a secret.
        const message = `cannot reach ${parsedUrl.origin}: ${describeConnectionFailure(cause)}`;
        throw new FleetgateError('UpstreamFailed', message, { reason: 'unreachable', cause });
      }
    },

    close() {
      for (const agent of agents.values()) agent.destroy();
      agents.clear();
    },
  };
}

function buildAgentKey(tls: TlsOptions | undefined): string {
  if (!tls) return 'http';
  if (tls.cert) return [tls.ca, tls.cert, tls.key].join();
  return tls.ca ?? 'https';
}

/** Creates a keep-alive agent whose connections pass the address guard. Without `tls`, it is for plain http. */
function createGuardedAgent(network: NetworkSettings, tls: TlsOptions | undefined): http.Agent {
  const guard = createAddressGuard(network, tls !== undefined);
  const agentOptions = { keepAlive: true, timeout: IDLE_CONNECTION_TIMEOUT_MS, noDelay: true, lookup: guard.lookup };
  const agent: http.Agent = tls ? new https.Agent(agentOptions) : new http.Agent(agentOptions);
  const createSocket = agent.createConnection.bind(agent);
  // With PEM options, Node would parse them for each connection, and copy them into the pool key of each request.
  let secureContext: SecureContext | undefined;

  agent.createConnection = (options, callback) => {
    const validationError = guard.validateHost(options.host ?? '');
    if (validationError) {
      callback?.(validationError, undefined as never);
      return undefined;
    }
    if (tls) secureContext ??= createSecureContext(tls);
    return createSocket(Object.assign(options, { secureContext }), callback);
  };
  return agent;
}

const UNTRUSTED_CERTIFICATE_CODES = [
  'DEPTH_ZERO_SELF_SIGNED_CERT',
  'SELF_SIGNED_CERT_IN_CHAIN',
  'UNABLE_TO_VERIFY_LEAF_SIGNATURE',
  'UNABLE_TO_GET_ISSUER_CERT_LOCALLY',
  'CERT_SIGNATURE_FAILURE',
];

const FAILURE_DESCRIPTIONS: Record<string, string> = {
  ENOTFOUND: 'the host name does not resolve',
  ECONNREFUSED: 'connection refused',
  ECONNRESET: 'the connection closed before the response was complete',
  EPROTO: 'the TLS handshake failed; check that the port speaks https',
};

/** Returns the cause of a failed connection as a short phrase. `caSetting` names the setting that supplies the CA. */
export function describeConnectionFailure(error: unknown, caSetting = 'caBundle'): string {
  const { code = '' } = error as NodeJS.ErrnoException;
  if (UNTRUSTED_CERTIFICATE_CODES.includes(code)) {
    return `its certificate is not signed by a trusted CA; check ${caSetting}`;
  }
  return FAILURE_DESCRIPTIONS[code] ?? (getErrorMessage(error) || code);
}
