import { createManualClock } from '../../../lab/manual-clock.ts';

/** Creates the services of a request, which collect their output in `auditEvents` and `metrics`. */
export function createFakeServices() {
  const auditEvents = [];
  const metrics = [];
  const services = {
    clock: createManualClock(),
    audit: { recordEvent: (event) => auditEvents.push(event), flush: async () => {} },
    writeMetrics: (values) => metrics.push(values),
  };
  return { services, auditEvents, metrics };
}
