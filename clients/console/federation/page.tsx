import { Page } from '../ui/page.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { IssuersTab } from './issuers.tsx';
import { PoliciesTab } from './policies.tsx';
import { StoresTab } from './stores.tsx';

export default function FederationPage({ itemName }: { itemName?: string }) {
  return (
    <Page
      title="Federation"
      description="Which workloads may read which secrets. No secret's value is ever shown here."
    >
      <Tabs
        sectionName="federation"
        selectedName={itemName}
        tabs={[
          { name: 'policies', title: 'Policies', Content: PoliciesTab },
          { name: 'stores', title: 'Stores', Content: StoresTab },
          { name: 'issuers', title: 'Issuers', Content: IssuersTab },
        ]}
      />
    </Page>
  );
}
