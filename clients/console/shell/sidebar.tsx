import { useIdentity } from '../session/identity.ts';
import { signOut } from '../session/session.ts';
import { Icon } from '../ui/icon.tsx';
import { Brand } from './brand.tsx';
import { type ConsoleSection, canOpenSection, SECTIONS } from './sections.ts';

export function Sidebar({ currentSection }: { currentSection?: ConsoleSection }) {
  const identity = useIdentity();
  const { issuer, username, role } = identity;
  const visibleSections = SECTIONS.filter((section) => canOpenSection(identity, section));
  return (
    <header class="sidebar">
      <Brand />
      <nav aria-label="Sections">
        {visibleSections.map((section) => (
          <a
            key={section.name}
            href={`#/${section.name}`}
            aria-current={section === currentSection ? 'page' : undefined}
          >
            <Icon name={section.icon} />
            {section.title}
          </a>
        ))}
      </nav>
      <div class="account">
        <div>
          <b title={username}>{username}</b>
          <small>{role === 'none' ? issuer : `${issuer} · ${role}`}</small>
        </div>
        <button type="button" class="icon-button" aria-label="Sign out" title="Sign out" onClick={signOut}>
          <Icon name="exit" />
        </button>
      </div>
    </header>
  );
}
