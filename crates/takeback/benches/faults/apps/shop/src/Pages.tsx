import { type SubmitEvent, useState } from "react";
import type { Cart, Product } from "../server/api";
import { call, money } from "./lib";
import { Link } from "./router";
import { Button } from "./ui";

export function Products({ products, add }: { products: Product[]; add: (id: string) => void }) {
  return products.map((p) => (
    <section key={p.id} className="rounded-card border bg-surface p-4">
      <h2 className="font-semibold">{`${p.name}, ${money(p.cents)}`}</h2>
      <details>
        <summary className="py-3">About this tea</summary>
        <p className="pb-3">{`Grown in ${p.origin}. Sold in bags of 100 g.`}</p>
      </details>
      <Button onClick={() => add(p.id)}>Add {p.name}</Button>
    </section>
  ));
}

export function Basket({ cart, remove }: { cart: Cart; remove: (id: string) => void }) {
  if (cart.lines.length === 0) return <p>Your cart is empty.</p>;
  return (
    <div className="space-y-3">
      {cart.lines.map((line) => (
        <p key={line.id} className="flex items-center justify-between gap-3">
          {line.count} × {line.name}
          <Button onClick={() => remove(line.id)}>Remove {line.name}</Button>
        </p>
      ))}
      <p>Total: {money(cart.total)}</p>
      <Link to="/checkout">Check out</Link>
    </div>
  );
}

export function Delivery() {
  const [answer, setAnswer] = useState("");
  async function estimate(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    const asked = call<{ text: string }>("GET", `/delivery/${new FormData(event.currentTarget).get("zone")}`);
    setAnswer(await asked.then((a) => a.text).catch((error) => error.message));
  }
  return (
    <form onSubmit={estimate} className="grid gap-3">
      <label htmlFor="zone">Where do you live?</label>
      <select id="zone" name="zone" className="h-11 rounded-lg border bg-surface px-3">
        <option value="city">In the city</option>
        <option value="country">In the country</option>
        <option value="islands">On the islands</option>
      </select>
      <Button type="submit">Estimate</Button>
      <p role="status">{answer}</p>
    </form>
  );
}
