import { expect, test } from 'vitest';
import { createFedclient, staticToken } from '../../../clients/fedclient/index.ts';

test('rejects an http URL whose host is not loopback', () => {
  const options = { server: 'http://hub.example.com', token: staticToken('t') };
  expect(() => createFedclient(options)).toThrow('must use https');
});
