#!/usr/bin/env node
import { createProgram } from './program.ts';

// EPIPE is not a failure: it means that a reader such as `head` has closed the pipe.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : 1));

createProgram()
  .parseAsync()
  .catch(async (error) => (await import('./failure.ts')).reportFailure(error));
