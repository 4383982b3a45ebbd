import { HUB_ISSUER } from '../../../shared/domain/identity/caller.ts';
import { createLoginMethods } from '../../api/login.ts';
import { connection } from '../session/connection.ts';
import { isOperator, useIdentity } from '../session/identity.ts';
import { Field, Options } from '../ui/field.tsx';
import { useLoad } from '../ui/load.ts';

const hub = createLoginMethods(connection);

interface Props {
  /** Default: the signed-in user's issuer or, for an operator, the first sign-in issuer. */
  defaultValue?: string;
  optional?: boolean;
}

/** A field named `issuer`. It accepts the name of any Issuer, and suggests the sign-in issuers and the hub's own. */
export function IssuerField({ defaultValue, optional }: Props) {
  const identity = useIdentity();
  const { value: issuers = [] } = useLoad(hub.loginIssuers, []);
  const issuerNames = issuers.map(({ name }) => name);
  const fallbackValue = isOperator(identity) ? issuerNames[0] : identity.issuer;
  return (
    <>
      <Field label="Issuer">
        <input
          name="issuer"
          list="issuers"
          autocomplete="off"
          defaultValue={defaultValue ?? fallbackValue}
          required={!optional}
          placeholder={optional ? 'None' : undefined}
        />
      </Field>
      <datalist id="issuers">
        <Options options={[...issuerNames, { value: HUB_ISSUER, label: `${HUB_ISSUER}, for bots` }]} />
      </datalist>
    </>
  );
}
