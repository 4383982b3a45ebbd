import { dependencies } from './aws-dependencies.ts';
import { createProxyServer } from './node-server.ts';

/** Fargate sends SIGKILL 120 s after SIGTERM. */
const SHUTDOWN_GRACE_MS = 110_000;

const { server, drain } = createProxyServer(dependencies);
server.listen(Number(process.env.PORT ?? 8080), process.env.HOST);

process.once('SIGTERM', async () => {
  await drain(SHUTDOWN_GRACE_MS);
  await dependencies.audit.flush();
  process.exit();
});
