import { useState } from "react";
import { type Recipe, recipes } from "./recipes";
import { Button, Field } from "./ui";

export function Browse() {
  const [query, setQuery] = useState("");
  const [vegetarian, setVegetarian] = useState(false);
  const [quick, setQuick] = useState(false);
  const [byTime, setByTime] = useState(false);
  const found = recipes
    .filter((r) => r.title.toLowerCase().includes(query.trim().toLowerCase()))
    .filter((r) => !vegetarian || r.vegetarian)
    .filter((r) => !quick || r.minutes <= 30)
    .toSorted((a, b) => (byTime ? a.minutes - b.minutes : a.title.localeCompare(b.title)));
  return (
    <div className="space-y-3">
      <Field label="Search" type="search" required={false} value={query} onChange={(e) => setQuery(e.target.value)} />
      <div className="flex flex-wrap gap-2">
        <Button aria-pressed={vegetarian} onClick={() => setVegetarian(!vegetarian)}>
          Vegetarian
        </Button>
        <Button aria-pressed={quick} onClick={() => setQuick(!quick)}>
          Quick
        </Button>
        <Button onClick={() => setByTime(!byTime)}>{byTime ? "Sort by name" : "Sort by time"}</Button>
      </div>
      {found.length === 0 && <p>No recipe matches. Try another word.</p>}
      {found.map((r) => (
        <a key={r.slug} href={`#/recipe/${r.slug}`} className="block rounded-card border bg-surface p-4">
          {r.title} <span className="text-sm text-muted">{r.minutes} min</span>
        </a>
      ))}
    </div>
  );
}

export function Dish({ recipe }: { recipe: Recipe }) {
  const [servings, setServings] = useState(recipe.serves);
  const scale = (grams: number) => Math.round((grams * servings) / recipe.serves);
  return (
    <article className="space-y-3">
      <h2 className="text-xl font-semibold">{recipe.title}</h2>
      <p>Serves {servings}</p>
      <div className="flex flex-wrap gap-2">
        <Button disabled={servings === 1} onClick={() => setServings(servings - 1)}>
          Fewer servings
        </Button>
        <Button onClick={() => setServings(servings + 1)}>More servings</Button>
      </div>
      <ul className="list-disc pl-5">
        {recipe.ingredients.map(([grams, name]) => (
          <li key={name}>{`${scale(grams)} g ${name}`}</li>
        ))}
      </ul>
      <p>{recipe.method}</p>
      {recipe.tips && <p className="text-muted">{recipe.tips.join(" ")}</p>}
    </article>
  );
}

export function Convert() {
  const [ounces, setOunces] = useState("4");
  const grams = Math.round(Number(ounces) * 28.35);
  return (
    <section className="space-y-3">
      <h2 className="text-xl font-semibold">Ounces to grams</h2>
      <Field
        label="Ounces"
        type="number"
        min={0}
        step="any"
        value={ounces}
        onChange={(e) => setOunces(e.target.value)}
      />
      <p role="status">That is {grams} g.</p>
    </section>
  );
}

export function Pantry() {
  return (
    <section className="space-y-3">
      <h2 className="text-xl font-semibold">Pantry basics</h2>
      <p>Keep rice, red lentils, spaghetti, tinned tomatoes, olive oil and salt, and dinner is never far away.</p>
    </section>
  );
}
