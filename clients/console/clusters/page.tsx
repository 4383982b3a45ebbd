import { ClusterPage } from './cluster-page.tsx';
import { FleetPage } from './fleet-page.tsx';

export default function ClustersPage({ itemName }: { itemName?: string }) {
  return itemName ? <ClusterPage name={itemName} /> : <FleetPage />;
}
