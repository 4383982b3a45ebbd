import { DEFAULT_AUDIENCE } from '../../shared/domain/federation/protocol.ts';
import { DEFAULT_TOKEN_FILE } from './token-sources.ts';

export const USAGE = `Usage: fedclient --server URL --store NAME --key KEY [options]

Fetches one secret from a Fleetgate hub with the workload's own token.

Secret
  --server URL           the hub (default: $FLEETGATE_URL)
  --store NAME           an exposed store
  --key KEY              the secret's name in that store
  --property PATH        one field of a JSON secret
  --secret-version V     a version other than the current one

Output
  --output FILE          replaced atomically (default: standard output)
  --mode OCTAL           the file's permissions (default: 0600)
  --watch                keep the file current until SIGINT or SIGTERM
  --interval DURATION    between fetches (default: 5m)

Token
  --token-source SOURCE  file, kube, static or github (default: what the flags below imply, else file)
  --token-file FILE      file: read for each request (default: ${DEFAULT_TOKEN_FILE})
  --token-env NAME       static: the variable that holds the token (default: FED_TOKEN)
  --token-sa NS/NAME     kube: the ServiceAccount to mint a token for
  --token-ttl DURATION   kube: at least 10m (default: 1h)
  --kubeconfig FILE      kube: (default: $KUBECONFIG, else ~/.kube/config)
  --context NAME         kube: (default: the current context)
  --audience AUDIENCE    kube and github: (default: ${DEFAULT_AUDIENCE})

Connection
  --ca FILE              trust these CAs in place of the system's
  --cert FILE            a client certificate, with --cert-key FILE
  --insecure             verify no certificate; for development only
  --timeout DURATION     for each request (default: 30s)
  --retries N            further tries after a transient failure (default: 0)
  --retry-delay DURATION before the first retry, then doubling up to 30s (default: 1s)

  --version              print fedclient's version
  --help

Exit codes: 0 done, 11 token refused (401), 13 not allowed (403), 14 no such secret (404), 1 anything else.
`;
