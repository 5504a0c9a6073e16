export default function App() {
  return (
    <main className="grid min-h-dvh place-items-center p-6">
      <div className="flex max-w-sm flex-col items-center text-center">
        <div aria-hidden="true" className="w-44 rounded-card border border-line bg-surface p-4 shadow-card">
          <div className="flex items-center gap-2">
            <div className="size-5 rounded-full bg-accent" />
            <div className="h-2 w-16 rounded-full bg-line" />
          </div>
          <div className="mt-4 h-12 rounded-lg bg-accent/10" />
          <div className="mt-2 grid grid-cols-2 gap-2">
            <div className="h-7 rounded-lg bg-ink/5" />
            <div className="h-7 rounded-lg bg-ink/5" />
          </div>
        </div>
        <h1 className="mt-8 text-xl font-semibold tracking-tight">Your app will appear here</h1>
        <p className="mt-2 text-balance text-muted">Describe it in a sentence and watch it take shape.</p>
      </div>
    </main>
  );
}
