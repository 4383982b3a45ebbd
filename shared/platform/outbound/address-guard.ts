/**
 * The SSRF filter of every outbound connection. It validates the addresses that the socket is about to connect to, so a
 * host name cannot resolve to one address for the validation and to another for the connection.
 */
import type { LookupAddress } from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';
import { type AddressPolicy, isLoopbackAddress, validateAddress } from './address-policy.ts';

export interface NetworkSettings extends AddressPolicy {
  /** The DNS resolver. */
  lookup: LookupFunction;
}

/** A connection pool must use both members. */
export interface AddressGuard {
  /** The `lookup` option of a socket. It fails if any address of the host is blocked. */
  lookup: LookupFunction;
  /** Returns an error if `host` is a blocked IP address. Node does not call `lookup` for an IP address. */
  validateHost(host: string): Error | undefined;
}

/** Without `usesTls`, only loopback addresses are allowed. */
export function createAddressGuard(network: NetworkSettings, usesTls: boolean): AddressGuard {
  function validateDestination(address: string): Error | undefined {
    const needsTls = !usesTls && !isLoopbackAddress(address);
    const reason = validateAddress(address, network) ?? (needsTls ? `${address} needs https` : undefined);
    return reason ? new Error(`the connection is not allowed: ${reason}`) : undefined;
  }

  return {
    validateHost: (host) => (isIP(host) ? validateDestination(host) : undefined),

    lookup(host, options, callback) {
      network.lookup(host, { ...options, all: true }, (lookupError, result) => {
        if (lookupError) return callback(lookupError, []);
        const addresses = result as LookupAddress[];
        const [firstAddress] = addresses;
        if (!firstAddress) return callback(new Error(`${host} has no address`), []);

        const validationError = addresses.map(({ address }) => validateDestination(address)).find(Boolean);
        if (validationError) return callback(validationError, []);
        callback(null, options.all ? addresses : firstAddress.address, firstAddress.family);
      });
    },
  };
}
