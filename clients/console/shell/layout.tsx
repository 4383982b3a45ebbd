import { useEffect, useErrorBoundary, useRef } from 'preact/hooks';
import { useRoute } from '../routing/route.ts';
import { useIdentity } from '../session/identity.ts';
import { EmptyState } from '../ui/empty-state.tsx';
import type { IconName } from '../ui/icon.tsx';
import { useLoad } from '../ui/load.ts';
import { LoadBoundary } from '../ui/load-boundary.tsx';
import { ErrorNotice } from '../ui/notice.tsx';
import { Page } from '../ui/page.tsx';
import { ToastContainer } from '../ui/toast.tsx';
import { type ConsoleSection, canOpenSection, resolvePath } from './sections.ts';
import { Sidebar } from './sidebar.tsx';

export function Layout() {
  const { path } = useRoute();
  const { section, itemName } = resolvePath(path);
  const mainRef = useRef<HTMLElement>(null);

  // A navigation resets the focus and the scroll position, as a full page load does.
  useEffect(() => {
    mainRef.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [path]);

  return (
    <div class="layout">
      <button type="button" class="skip-link" onClick={() => mainRef.current?.focus()}>
        Skip to content
      </button>
      <Sidebar currentSection={section} />
      <main ref={mainRef} tabIndex={-1}>
        <MainContent key={path} section={section} itemName={itemName} />
      </main>
      <ToastContainer />
    </div>
  );
}

function MainContent({ section, itemName }: { section?: ConsoleSection; itemName?: string }) {
  const identity = useIdentity();
  if (!section) return <ErrorPage title="Page not found" icon="compass" message="Nothing is at this address" />;
  if (!canOpenSection(identity, section)) {
    return <ErrorPage title="Not for your account" icon="lock" message="This page is for admins and auditors" />;
  }
  return <SectionPage section={section} itemName={itemName} />;
}

function SectionPage({ section, itemName }: { section: ConsoleSection; itemName?: string }) {
  const [renderError] = useErrorBoundary();
  // An upgraded hub does not serve this version's assets, so a retry must reload the document to get the new ones.
  const moduleState = { ...useLoad(section.importPage, []), reload: () => location.reload() };
  if (renderError) return <ErrorNotice error={renderError} onRetry={moduleState.reload} />;
  return <LoadBoundary state={moduleState}>{({ default: Content }) => <Content itemName={itemName} />}</LoadBoundary>;
}

function ErrorPage({ title, icon, message }: { title: string; icon: IconName; message: string }) {
  return (
    <Page title={title}>
      <div class="card">
        <EmptyState icon={icon} title={message}>
          <a href="#/">Go to My access</a>
        </EmptyState>
      </div>
    </Page>
  );
}
