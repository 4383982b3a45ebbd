import { startClusterPool } from './cluster-pool.ts';

/** Vitest's workers inherit the environment of the main process, which is how they find the pool. */
export default async function setUpClusterPool() {
  const pool = await startClusterPool();
  process.env.FLEETGATE_CLUSTER_POOL_URL = pool.url;
  return pool.stop;
}
