import type { GrantResponse } from '../../../shared/api/grants.ts';
import type { GrantStatus } from '../../../shared/domain/grants/schema.ts';
import { createResourceMethods } from '../../api/resources.ts';
import { buildLink } from '../routing/route.ts';
import { connection } from '../session/connection.ts';
import { useIsAdmin } from '../session/identity.ts';
import { Expiry, NamespaceScope } from '../ui/access-limits.tsx';
import { Badge, type Tone } from '../ui/badge.tsx';
import { ConfirmButton } from '../ui/confirm-button.tsx';
import { toSentenceCase } from '../ui/sentence-case.ts';
import { CaptionedCell, type TableColumns } from '../ui/table.tsx';
import { showToast } from '../ui/toast.tsx';

const hub = createResourceMethods(connection);

export const GRANT_PHASE_TONES: Record<GrantStatus['phase'], Tone> = {
  Active: 'success',
  Pending: 'info',
  Blocked: 'danger',
  Expired: 'neutral',
};

export function useGrantColumns(onRevoked: () => void): TableColumns<GrantResponse> {
  const isAdmin = useIsAdmin();
  return {
    Who: ({ spec: { subject } }) => (
      <CaptionedCell caption={`${subject.group ? 'Group' : 'User'} of ${subject.issuer}`}>
        <b>{subject.user ?? subject.group}</b>
      </CaptionedCell>
    ),
    Cluster: ({ spec }) => <a href={buildLink(`/clusters/${spec.cluster}`)}>{spec.cluster}</a>,
    Tier: ({ spec }) => spec.tier,
    Namespace: ({ spec }) => <NamespaceScope namespace={spec.namespace} />,
    Expires: ({ spec }) => <Expiry expiresAt={spec.expiresAt} />,
    Status: ({ status }) => (
      <CaptionedCell caption={status.message && toSentenceCase(status.message)}>
        <Badge tone={GRANT_PHASE_TONES[status.phase]}>{status.phase}</Badge>
      </CaptionedCell>
    ),
    Actions: isAdmin && ((grant) => <RevokeButton grant={grant} onRevoked={onRevoked} />),
  };
}

function RevokeButton({ grant, onRevoked }: { grant: GrantResponse; onRevoked(): void }) {
  const { metadata, spec } = grant;
  const subjectName = spec.subject.user ?? spec.subject.group;

  async function revokeGrant() {
    await hub.delete('grants', metadata.name);
    showToast(`Revoked ${spec.tier} from ${subjectName}`);
    onRevoked();
  }

  return (
    <ConfirmButton label="Revoke" targetName={`${spec.tier} from ${subjectName}`} onConfirm={revokeGrant}>
      It stops working on {spec.cluster} within 5 seconds, and closes any watch or shell that depends on it.
    </ConfirmButton>
  );
}
