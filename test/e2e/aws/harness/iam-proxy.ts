import { once } from 'node:events';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';
import { isAllowed } from '../../../infra/aws/iam.ts';
import { startServer } from '../../../lab/servers.ts';
import { buildIamRequests, parseAwsCall } from './iam-requests.ts';

const JSON_HEADERS = { 'content-type': 'application/json' };

/**
 * Starts a proxy between the functions and the emulator, which enforces their synthesized roles.
 * A function's access key id is its key in `statementsByRole`. The proxy serves Lambda's Invoke API itself.
 */
export async function startIamProxy({ emulatorUrl, account, statementsByRole, getLambdaByName }) {
  /** Every evaluated request, as `{caller, action, resource, context, allowed}`. */
  const decisions = [];
  const pendingDenials = [];

  function recordDecision(decision) {
    decisions.push(decision);
    if (!decision.allowed) pendingDenials.push(decision);
  }

  function authorizeCall(call) {
    const statements = statementsByRole[call.accessKeyId];
    // Any other access key belongs to a role that a function was allowed to assume.
    if (!statements) return true;
    const callDecisions = buildIamRequests(call, account).map((iamRequest) => ({
      caller: call.accessKeyId,
      ...iamRequest,
      allowed: isAllowed(statements, iamRequest),
    }));
    for (const decision of callDecisions) recordDecision(decision);
    return callDecisions.every(({ allowed }) => allowed);
  }

  async function serveInvocation(functionName, event, response) {
    const lambda = getLambdaByName(functionName);
    try {
      const result = await lambda.invoke(event);
      response.writeHead(200, JSON_HEADERS).end(JSON.stringify(result));
    } catch (error) {
      response.writeHead(200, { 'x-amz-function-error': 'Unhandled' });
      response.end(JSON.stringify({ errorMessage: error.message }));
    }
  }

  async function forwardToEmulator({ method, headers, url }, body, response) {
    const upstreamRequest = http.request(emulatorUrl + url, { method, headers }).end(body);
    const [upstreamResponse] = await once(upstreamRequest, 'response');
    upstreamResponse.pipe(response.writeHead(upstreamResponse.statusCode, upstreamResponse.headers));
  }

  async function handleRequest(request, response) {
    const body = await buffer(request);
    const call = parseAwsCall(request, body);
    if (!authorizeCall(call)) {
      response.writeHead(403, { ...JSON_HEADERS, 'x-amzn-errortype': 'AccessDeniedException' });
      response.end('{"__type": "AccessDeniedException", "message": "not authorized"}');
    } else if (call.service === 'lambda') {
      await serveInvocation(call.input.FunctionName, JSON.parse(body), response);
    } else {
      await forwardToEmulator(request, body, response);
    }
  }

  const { url, stop } = await startServer((request, response) =>
    handleRequest(request, response).catch((error) => {
      // A call that the proxy cannot evaluate counts as a denial, which fails the current test.
      recordDecision({ action: request.headers['x-amz-target'] ?? request.url, allowed: false, error });
      response.destroy();
    }),
  );

  return {
    url,
    decisions,
    /** Returns the denials since the previous call. */
    takeDenials: () => pendingDenials.splice(0),
    stop,
  };
}
