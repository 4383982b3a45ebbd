/** The baseline for cold starts: a minimal handler that verifies a token, reads one item and responds. */
import { DynamoDBClient, GetItemCommand } from '@aws-sdk/client-dynamodb';
import { handle } from '@hono/aws-lambda';
import { Hono } from 'hono';
import { createRemoteJWKSet, jwtVerify } from 'jose';

const client = new DynamoDBClient();
const jwks = createRemoteJWKSet(new URL(process.env.JWKS_URL));

const app = new Hono().post('*', async (context) => {
  const { payload } = await jwtVerify(context.req.header('authorization').slice('Bearer '.length), jwks);
  const Key = { pk: { S: 'spec#Issuer' }, sk: { S: 'corp' } };
  const { Item } = await client.send(new GetItemCommand({ TableName: process.env.FLEETGATE_TABLE, Key }));
  return context.json({ user: payload.sub, found: Item !== undefined });
});

export const handler = handle(app);
