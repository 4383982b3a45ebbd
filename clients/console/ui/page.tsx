import type { ComponentChildren } from 'preact';
import { useEffect } from 'preact/hooks';

interface CardProps {
  title: string;
  description?: ComponentChildren;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

interface PageProps extends CardProps {
  breadcrumb?: ComponentChildren;
}

export function useDocumentTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Fleetgate`;
  }, [title]);
}

export function Page({ title, description, actions, breadcrumb, children }: PageProps) {
  useDocumentTitle(title);
  return (
    <div class="page">
      <header class="heading">
        <div>
          {breadcrumb}
          <h1>{title}</h1>
          {description && <p class="muted">{description}</p>}
        </div>
        {actions && <div class="actions">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

export function Card({ title, description, actions, children }: CardProps) {
  return (
    <section class="card" aria-label={title}>
      <header class="heading">
        <div>
          <h2>{title}</h2>
          {description && <p class="muted">{description}</p>}
        </div>
        {actions && <div class="actions">{actions}</div>}
      </header>
      {children}
    </section>
  );
}
