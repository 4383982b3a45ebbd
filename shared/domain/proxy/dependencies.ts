import type { TableCache } from '../../platform/cache/table-cache.ts';
import type { Decryptor } from '../../platform/encryption/encryption.ts';
import type { RequestServices } from '../../platform/http/request-context.ts';
import type { Outbound } from '../../platform/outbound/outbound.ts';
import type { Authenticate } from '../identity/caller.ts';

export interface ProxyDependencies extends RequestServices {
  /** It must follow the `spec` feed of the change log. */
  cache: TableCache;
  /** It accepts hub credentials and tokens for an Issuer's `audiences`, and rejects disabled accounts. */
  authenticate: Authenticate;
  /** It can decrypt only the tokens of the purpose `proxy`. */
  decryptor: Decryptor;
  outbound: Outbound;
}
