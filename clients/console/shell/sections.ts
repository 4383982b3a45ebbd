import type { ComponentType } from 'preact';
import type { Identity } from '../../../shared/api/hub.ts';
import type { IconName } from '../ui/icon.tsx';

export interface ConsoleSection {
  /** The first segment of the section's paths. */
  name: string;
  title: string;
  icon: IconName;
  /** By default only admins and auditors can open a section. */
  allowsAnyRole?: true;
  /** The page receives the second segment of the path as `itemName`. */
  importPage(): Promise<{ default: ComponentType<{ itemName?: string }> }>;
}

export const SECTIONS: ConsoleSection[] = [
  {
    name: '',
    title: 'My access',
    icon: 'compass',
    allowsAnyRole: true,
    importPage: () => import('../my-access/page.tsx'),
  },
  { name: 'clusters', title: 'Clusters', icon: 'servers', importPage: () => import('../clusters/page.tsx') },
  { name: 'grants', title: 'Grants', icon: 'ticket', importPage: () => import('../grants/page.tsx') },
  { name: 'accounts', title: 'Accounts', icon: 'person', importPage: () => import('../accounts/page.tsx') },
  { name: 'who-can', title: 'Who can', icon: 'search', importPage: () => import('../who-can/page.tsx') },
  { name: 'federation', title: 'Federation', icon: 'lock', importPage: () => import('../federation/page.tsx') },
  { name: 'audit', title: 'Audit trail', icon: 'list', importPage: () => import('../audit/page.tsx') },
];

/** `path` has the form `/<section name>/<item name>`. `section` is undefined if no section has that name. */
export function resolvePath(path: string): { section?: ConsoleSection; itemName?: string } {
  const [, sectionName, itemName] = path.split('/');
  return { section: SECTIONS.find(({ name }) => name === sectionName), itemName };
}

export function canOpenSection({ role }: Identity, { allowsAnyRole }: ConsoleSection): boolean {
  return allowsAnyRole === true || role !== 'none';
}
