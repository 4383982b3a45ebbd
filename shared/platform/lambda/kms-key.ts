import { KMSClient } from '@aws-sdk/client-kms';
import { createKmsDecryptor, createKmsEncryptor } from '../encryption/kms.ts';
import { getSetting } from './settings.ts';

const keyArn = getSetting('key');
// The key's region can differ from the function's: a replica's broker decrypts with the home region's key.
const keyRegion = keyArn.split(':')[3];
const client = new KMSClient({ region: keyRegion });

export const encryptor = createKmsEncryptor(client, keyArn);
export const decryptor = createKmsDecryptor(client, keyArn);
