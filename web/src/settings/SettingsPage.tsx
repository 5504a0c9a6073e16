import { Link } from "wouter";
import { useIsOwner } from "../people/me";
import { ErrorPage } from "../shell/PlainPage";
import { TopBar } from "../shell/TopBar";
import { Lazy } from "../ui/Lazy";
import { sections } from "./sections";

export default function SettingsPage({ slug }: { slug?: string }) {
  const isOwner = useIsOwner();
  const allowed = sections.filter(({ isForEveryone }) => isOwner || isForEveryone);
  const current = slug ? sections.find((section) => section.slug === slug) : allowed[0];
  if (!current) return <ErrorPage title="There is no such setting" message="Check the address." />;
  if (!allowed.includes(current)) {
    return <ErrorPage title="That is for this server's owner" message="Ask them if it should be changed." />;
  }
  return (
    <div className="flex-1 overflow-y-auto">
      <TopBar />
      <main className="mx-auto max-w-4xl space-y-5 px-4 pb-16 sm:pt-6">
        <h1 className="text-lg font-semibold tracking-tight">Settings</h1>
        <div className="grid grid-cols-1 items-start gap-5 sm:grid-cols-[11rem_minmax(0,1fr)]">
          <nav aria-label="Settings" className="flex flex-wrap gap-1 sm:flex-col">
            {allowed.map(({ slug, title, icon: Icon }) => (
              <Link
                key={slug}
                href={`/settings/${slug}`}
                replace
                aria-current={slug === current.slug ? "page" : undefined}
                className="flex h-9 items-center gap-2 rounded-lg px-3 font-medium text-muted transition hover:bg-well aria-[current]:bg-accent-soft aria-[current]:text-accent"
              >
                <Icon />
                {title}
              </Link>
            ))}
          </nav>
          <section key={current.slug} className="space-y-4 rounded-2xl border bg-card p-5 shadow-card">
            <div className="space-y-0.5">
              <h2 className="text-base font-semibold">{current.title}</h2>
              <p className="text-muted">{current.summary}</p>
            </div>
            <Lazy>
              <current.Body />
            </Lazy>
          </section>
        </div>
      </main>
    </div>
  );
}
