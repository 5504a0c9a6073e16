import { useEffect, useState } from "react";
import { Browse, Convert, Dish, Pantry } from "./Pages";
import { recipes } from "./recipes";
import { Button } from "./ui";

const links = [
  { href: "#/", label: "All recipes" },
  { href: "#/convert", label: "Converter" },
  { href: "#/pantry", label: "Pantry" },
];

function Page({ route }: { route: string }) {
  const recipe = recipes.find((r) => route === `#/recipe/${r.slug}`);
  if (recipe) return <Dish key={recipe.slug} recipe={recipe} />;
  if (route === "#/convert") return <Convert />;
  if (route === "#/pantry") return <Pantry />;
  return route === "" || route === "#/" ? <Browse /> : <p>Page not found.</p>;
}

export default function App() {
  const [route, setRoute] = useState(location.hash);
  const [open, setOpen] = useState(false);
  useEffect(() => {
    const follow = () => setRoute(location.hash);
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return (
    <main className="mx-auto max-w-xl space-y-4 p-4">
      <header className="flex items-center justify-between">
        <h1 className="text-2xl font-semibold">Weeknight</h1>
        <Button aria-expanded={open} onClick={() => setOpen(!open)}>
          Menu
        </Button>
      </header>
      {open && (
        <nav className="grid rounded-card border bg-surface px-4">
          {links.map(({ href, label }) => (
            <a key={href} href={href} onClick={() => setOpen(false)} className="py-3 text-accent underline">
              {label}
            </a>
          ))}
        </nav>
      )}
      <Page route={route} />
    </main>
  );
}
