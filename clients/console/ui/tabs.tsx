import type { ComponentType } from 'preact';
import { buildLink } from '../routing/route.ts';

interface Tab {
  /** The second segment of the tab's path. */
  name: string;
  title: string;
  Content: ComponentType;
}

interface Props {
  /** The first segment of every tab's path. */
  sectionName: string;
  tabs: [Tab, ...Tab[]];
  /** If no tab has this name, the first tab is selected. */
  selectedName?: string;
}

/** Each tab is a link with its own path. */
export function Tabs({ sectionName, tabs, selectedName }: Props) {
  const selectedTab = tabs.find(({ name }) => name === selectedName) ?? tabs[0];
  return (
    <>
      <nav class="tabs" aria-label="Views">
        {tabs.map((tab) => (
          <a
            key={tab.name}
            href={buildLink(`/${sectionName}/${tab.name}`)}
            aria-current={tab === selectedTab ? 'page' : undefined}
          >
            {tab.title}
          </a>
        ))}
      </nav>
      <selectedTab.Content />
    </>
  );
}
