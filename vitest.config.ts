import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const STORAGE_TESTS = ['test/**/*.storage.test.ts'];
const E2E_TESTS = ['test/e2e/**/*.test.ts', 'test/**/*.e2e.test.ts'];
const TEMP_ROOT_SETUP = 'test/lab/temp-root-setup.ts';

// The projects do not extend the root configuration, because an inherited `maxWorkers` overrides `--maxWorkers`.
const PROJECT_DEFAULTS = {
  // These timeouts only end a test that is stuck. No test asserts a duration, and a busy machine must not fail one.
  testTimeout: 120_000,
  hookTimeout: 240_000,
  expect: { poll: { timeout: 30_000 } },
  env: { AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true' },
  globalSetup: TEMP_ROOT_SETUP,
};

export default defineConfig({
  test: {
    // The e2e files use control planes, so memory runs out before cores do.
    maxWorkers: Math.min(availableParallelism(), 4),
    coverage: {
      // This covers the source that runs in Vitest's workers, and not the built commands that e2e tests start.
      include: ['{shared,functions,infra,clients}/**/*.{ts,tsx}'],
      reporter: ['text-summary', 'html'],
      reportOnFailure: true,
    },
    projects: [
      {
        // These tests need no build, no server and no lab program.
        test: {
          ...PROJECT_DEFAULTS,
          name: 'unit',
          // Loading the same modules once for each file would take as long as the tests themselves.
          isolate: false,
          restoreMocks: true,
          unstubEnvs: true,
          unstubGlobals: true,
          include: ['test/**/*.test.{ts,tsx}'],
          exclude: [...STORAGE_TESTS, ...E2E_TESTS],
        },
      },
      {
        // These tests run the source in their own process, with a table and other loopback servers.
        test: { ...PROJECT_DEFAULTS, name: 'storage', include: STORAGE_TESTS },
      },
      {
        // These tests run the built package and the lab's real programs.
        test: {
          ...PROJECT_DEFAULTS,
          name: 'e2e',
          include: E2E_TESTS,
          globalSetup: [TEMP_ROOT_SETUP, 'test/lab/global-setup.ts', 'test/lab/cluster-pool-setup.ts'],
        },
      },
    ],
  },
});
