import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import type { RunSync, SyncResult } from '../../shared/domain/clusters/sync-request.ts';
import type { SyncEvent } from '../../shared/domain/deployment/events.ts';
import { deleteStagedSyncRequest, stageSyncRequest } from '../../shared/domain/deployment/repository.ts';
import { FleetgateError } from '../../shared/platform/errors/fleetgate-error.ts';
import type { Table } from '../../shared/platform/table/table.ts';

const MAX_EVENT_BYTES = 5_000_000;
/** This is a little over the scan function's own timeout. */
const INVOKE_TIMEOUT_MS = 310_000;

/** Runs each sync in the scan function. A run that outlasts its request goes on there while this instance is frozen. */
export function createScanInvoker(table: Table, functionName: string): RunSync {
  // The connection of a frozen instance breaks, and a retry when it resumes would repeat a run from long ago.
  const lambda = new LambdaClient({ maxAttempts: 1 });

  async function invokeScan(event: SyncEvent): Promise<SyncResult> {
    const command = new InvokeCommand({ FunctionName: functionName, Payload: JSON.stringify(event) });
    try {
      const response = await lambda.send(command, { abortSignal: AbortSignal.timeout(INVOKE_TIMEOUT_MS) });
      const payload = JSON.parse(response.Payload?.transformToString() ?? '');
      if (response.FunctionError) throw new Error(payload.errorMessage);
      return payload;
    } catch (cause) {
      const message = 'the scan function failed; its log has the cause';
      throw new FleetgateError('Unavailable', message, { cause, reason: 'scan-unavailable' });
    }
  }

  return async (request) => {
    if (Buffer.byteLength(JSON.stringify(request)) < MAX_EVENT_BYTES) return invokeScan({ action: 'pass', request });
    const stagedId = await stageSyncRequest(table, request);
    const result = await invokeScan({ action: 'staged-pass', stagedId });
    await deleteStagedSyncRequest(table, stagedId);
    return result;
  };
}
